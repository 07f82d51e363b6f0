package uploadtest

import (
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Span is a span that came as OTLP.
type Span struct {
	TraceID, ID, Parent, Name string
	Start, End                time.Time
	Failed                    bool
	// Attributes has the resource's under the span's own.
	Attributes map[string]any
}

// DecodeOTLP reads an export request with the Collector's decoders.
func DecodeOTLP(contentType string, body []byte) ([]Span, error) {
	var decoder ptrace.Unmarshaler = &ptrace.ProtoUnmarshaler{}
	if contentType == "application/json" {
		decoder = &ptrace.JSONUnmarshaler{}
	}
	traces, err := decoder.UnmarshalTraces(body)
	if err != nil {
		return nil, err
	}
	var all []Span
	for _, resource := range traces.ResourceSpans().All() {
		for _, scope := range resource.ScopeSpans().All() {
			for _, span := range scope.Spans().All() {
				if span.TraceID().IsEmpty() || span.SpanID().IsEmpty() || span.EndTimestamp() < span.StartTimestamp() {
					return nil, errors.New("a span has no ids, or ends before it starts")
				}
				all = append(all, newSpan(resource.Resource(), span))
			}
		}
	}
	if len(all) == 0 {
		return nil, errors.New("the request has no spans")
	}
	return all, nil
}

func newSpan(resource pcommon.Resource, span ptrace.Span) Span {
	attributes := resource.Attributes().AsRaw()
	maps.Copy(attributes, span.Attributes().AsRaw())
	return Span{
		span.TraceID().String(), span.SpanID().String(), span.ParentSpanID().String(), span.Name(),
		span.StartTimestamp().AsTime(), span.EndTimestamp().AsTime(), span.Status().Code() == ptrace.StatusCodeError, attributes,
	}
}

// OTLP is a receiver of OTLP over HTTP. It keeps a span as often as it comes.
type OTLP struct {
	*Server
	// Limit is the most bytes of a request.
	Limit int

	spans []Span
}

// NewOTLP starts a receiver that asks for no key.
func NewOTLP(t Cleaner) *OTLP {
	o := &OTLP{Server: NewServer(t), Limit: 4 << 20}
	o.Handle("POST /v1/traces", o.export)
	return o
}

// Spans returns what was accepted.
func (o *OTLP) Spans() []Span {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.spans)
}

func (o *OTLP) export(w http.ResponseWriter, r *http.Request) {
	kind := r.Header.Get("Content-Type")
	body, _ := io.ReadAll(r.Body) // It is in memory.
	got, err := DecodeOTLP(kind, body)
	switch {
	case kind != "application/json" && kind != "application/x-protobuf":
		http.Error(w, "unsupported content type", http.StatusUnsupportedMediaType)
	case len(body) > o.Limit:
		http.Error(w, "over the limit", http.StatusRequestEntityTooLarge)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case kind == "application/json":
		o.spans = append(o.spans, got...)
		Answer(http.StatusOK, `{"partialSuccess":{}}`, "Content-Type", kind)(w, r)
	default:
		o.spans = append(o.spans, got...)
		w.Header().Set("Content-Type", kind)
	}
}
