// Package uploadtest has servers on loopback that enforce each back end's
// documented rules, and fail on demand.
package uploadtest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Key is the key that the servers accept.
const Key = "test-key-0123456789"

// Request is a request that a server got.
type Request struct {
	Method, Path string
	Header       http.Header
	// Body is decompressed.
	Body []byte
}

// Server is what all the servers share.
type Server struct {
	URL string

	// mu is held while a route runs.
	mu       sync.Mutex
	mux      *http.ServeMux
	requests []Request
	faults   []fault
}

type fault struct {
	suffix string
	answer http.HandlerFunc
}

// Cleaner is the part of [testing.TB] that stops a server.
type Cleaner interface{ Cleanup(func()) }

var _ Cleaner = testing.TB(nil)

// NewServer starts a server that has no routes.
func NewServer(t Cleaner) *Server {
	s := &Server{mux: http.NewServeMux()}
	running := httptest.NewServer(s)
	t.Cleanup(running.Close)
	s.URL = running.URL
	return s
}

// Handle adds a route. Routes run one at a time, and must not call the server's methods.
func (s *Server) Handle(pattern string, route http.HandlerFunc) {
	s.Configure(func() { s.mux.HandleFunc(pattern, route) })
}

// Configure changes the settings of a server that is running.
func (s *Server) Configure(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// Inject has each fault answer one request whose path ends in suffix. A nil fault lets one through.
func (s *Server) Inject(suffix string, faults ...http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, answer := range faults {
		s.faults = append(s.faults, fault{suffix, answer})
	}
}

// Requests returns the requests whose path ends in suffix.
func (s *Server) Requests(suffix string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return !strings.HasSuffix(r.Path, suffix) })
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := readBody(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	if answer := s.record(Request{r.Method, r.URL.Path, r.Header, body}); answer != nil {
		answer(w, r)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mux.ServeHTTP(w, r)
}

func readBody(r *http.Request) ([]byte, error) {
	if r.Header.Get("Content-Encoding") != "gzip" {
		return io.ReadAll(r.Body)
	}
	reader, err := gzip.NewReader(r.Body)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}

func (s *Server) record(request Request) http.HandlerFunc {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	for i, next := range s.faults {
		if strings.HasSuffix(request.Path, next.suffix) {
			s.faults = slices.Delete(s.faults, i, i+1)
			return next.answer
		}
	}
	return nil
}

// Answer is a fault that answers with a status, a body, and pairs of header names and values.
func Answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Drop is a fault that closes the connection without an answer.
func Drop(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// Stall is a fault that waits until the client gives up.
func Stall(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func reply(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

// decodeStrictly reads a JSON body that has no unknown keys, or else answers with status.
func decodeStrictly(w http.ResponseWriter, r *http.Request, status int, into any) bool {
	if r.Header.Get("Content-Type") != "application/json" {
		http.Error(w, "want application/json", http.StatusUnsupportedMediaType)
		return false
	}
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		refuse(w, status, err.Error())
		return false
	}
	return true
}

func refuse(w http.ResponseWriter, status int, detail string) {
	reply(w, status, map[string]string{"detail": detail})
}

// withKey repeats a wrong key in its answer, as careless servers do.
func withKey(route http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "Bearer "+Key {
			refuse(w, http.StatusUnauthorized, "invalid credentials: "+got)
			return
		}
		route(w, r)
	}
}
