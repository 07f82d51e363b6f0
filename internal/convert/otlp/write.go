package otlp

import (
	"io"

	"github.com/tracectl/tracectl/internal/format"
	"github.com/tracectl/tracectl/internal/spans"
	"github.com/tracectl/tracectl/trace"
)

// requestSize bounds the spans of one request, unless a single span is larger.
// It is under the default limit of every known receiver.
const requestSize = 3 << 20

// writer writes a run as a series of requests. In protobuf their concatenation
// is one message, and in JSON each is a line.
type writer struct {
	w        io.Writer
	builder  *spans.Builder
	encoder  *Encoder
	envelope Envelope
	pending  []byte
}

func (e Encoding) newWriter(w io.Writer, options format.WriteOptions) format.Writer {
	return &writer{w: w, builder: spans.NewBuilder(options), encoder: NewEncoder(e, options)}
}

func (w *writer) Write(run *trace.Run) error {
	w.envelope = w.encoder.Envelope(run.Agent.Name)
	if err := w.builder.Stream(run, w.writeSpans); err != nil {
		return err
	}
	return w.flush(len(w.pending))
}

func (w *writer) Close() error {
	if err := w.writeSpans(w.builder.Finish()); err != nil {
		return err
	}
	return w.flush(len(w.pending))
}

func (w *writer) writeSpans(built []*spans.Span) error {
	for _, span := range built {
		before := len(w.pending)
		if w.pending = w.encoder.AppendSpan(w.pending, span); len(w.pending) > requestSize {
			if err := w.flush(before); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush writes the first bytes that are pending as a request.
func (w *writer) flush(size int) error {
	if size == 0 {
		return nil
	}
	parts := w.envelope.wrap(w.pending[:size])
	if w.envelope.encoding == EncodingJSON {
		parts[2] = append(parts[2], '\n')
	}
	for _, part := range parts {
		if _, err := w.w.Write(part); err != nil {
			return err
		}
	}
	w.pending = w.pending[:copy(w.pending, w.pending[size:])]
	return nil
}
