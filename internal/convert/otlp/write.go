package otlp

import (
	"cmp"
	"io"
	"sync"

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

	// Writing a request takes about as long as encoding one, so the two overlap.
	// Until writing is done, leaving and err are its own.
	pending, leaving []byte
	writing          sync.WaitGroup
	err              error
}

func (e Encoding) newWriter(w io.Writer, options format.WriteOptions) format.Writer {
	return &writer{w: w, builder: spans.NewBuilder(options), encoder: NewEncoder(e, options)}
}

func (w *writer) Write(run *trace.Run) error {
	w.envelope = w.encoder.Envelope(run.Agent.Name)
	return cmp.Or(w.builder.Stream(run, w.writeSpans), w.flush())
}

func (w *writer) Close() error { return cmp.Or(w.writeSpans(w.builder.Finish()), w.flush()) }

func (w *writer) writeSpans(built []*spans.Span) error {
	for _, span := range built {
		before := len(w.pending)
		if w.pending = w.encoder.AppendSpan(w.pending, span); len(w.pending) > requestSize {
			if err := w.send(before); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush writes all that is pending, and waits for it.
func (w *writer) flush() error {
	_ = w.send(len(w.pending)) // The error is kept.
	w.writing.Wait()
	return w.err
}

// send begins to write the first pending bytes as a request. It returns the
// error of an earlier one.
func (w *writer) send(size int) error {
	if w.writing.Wait(); w.err != nil || size == 0 {
		return w.err
	}
	w.leaving, w.pending = w.pending[:size], append(w.leaving[:0], w.pending[size:]...)
	parts := w.envelope.wrap(w.leaving)
	if w.envelope.encoding == EncodingJSON {
		parts[2] = append(parts[2], '\n')
	}
	w.writing.Go(func() {
		for _, part := range parts {
			if w.err == nil && len(part) > 0 {
				_, w.err = w.w.Write(part)
			}
		}
	})
	return nil
}
