package otlp

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/tracectl/tracectl/internal/upload/transport"
)

type headers struct{ public, keys http.Header }

// routingHeaders are known to hold no key. Any other header from the environment may.
var routingHeaders = []string{
	"x-mlflow-experiment-id", "x-project-name", "x-bt-parent", "x-langfuse-ingestion-version",
	"langsmith-project", "dd-otlp-source", "x-scope-orgid", "x-honeycomb-dataset",
}

func resolveHeaders(flags []string, env Environment) (headers, error) {
	h := headers{http.Header{}, http.Header{}}
	list, variable := env.get("HEADERS")
	for i, pair := range strings.Split(list, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, encoded, ok := cutHeader(pair)
		value, err := url.PathUnescape(encoded)
		switch {
		case !ok || err != nil || strings.ContainsFunc(value, unicode.IsControl):
			// The entry is not quoted, as it may be a key.
			return h, fmt.Errorf("%s: entry %d is not NAME=VALUE with a percent-encoded value", variable, i+1)
		case slices.Contains(routingHeaders, strings.ToLower(name)):
			h.public.Set(name, value)
		default:
			h.keys.Set(name, value)
		}
	}
	for _, pair := range flags {
		name, value, ok := cutHeader(pair)
		if !ok || strings.ContainsFunc(value, unicode.IsControl) {
			return h, fmt.Errorf("--header: want NAME=VALUE on one line; keys go in %s", variable)
		}
		if transport.NamesKey(name) {
			return h, fmt.Errorf("--header: %s holds a key, and other processes can see a command line; put it in %s", name, variable)
		}
		h.public.Set(name, value)
		h.keys.Del(name)
	}
	return h, nil
}

func cutHeader(pair string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(pair, "=")
	name = strings.TrimSpace(name)
	valid := name != "" && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_.") == ""
	return name, strings.TrimSpace(value), ok && valid
}

// hasEmptyKey finds a key such as "Authorization=Bearer ", to which no secret was added.
func hasEmptyKey(list string) bool {
	return slices.ContainsFunc(strings.Split(list, ","), func(pair string) bool {
		name, value, _ := cutHeader(pair)
		value = strings.ToLower(strings.TrimSuffix(value, "%20"))
		return transport.NamesKey(name) && (value == "" || value == "bearer" || value == "basic")
	})
}
