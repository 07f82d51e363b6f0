package spans

import (
	"io"

	"github.com/tracectl/tracectl/internal/format"
	"github.com/tracectl/tracectl/trace"
)

// flushSize is how many bytes of rows are gathered before they are written.
const flushSize = 128 << 10

// TotalTokens is input plus output, if both are known.
func TotalTokens(usage trace.Usage) trace.Optional[int64] {
	if !usage.Input.Known || !usage.Output.Known {
		return trace.Optional[int64]{}
	}
	return trace.Some(usage.Input.Value + usage.Output.Value)
}

// RowEncoder encodes the spans of a format that has a line for each.
type RowEncoder interface {
	// Begin sees the spans of a run, or those that runs share, before their rows.
	Begin(spans []*Span)
	AppendRow(dst []byte, span *Span) []byte
}

// NewLineWriter returns a writer of one line for each span.
func NewLineWriter(w io.Writer, options format.WriteOptions, encoder RowEncoder) format.Writer {
	return &lineWriter{w: w, builder: NewBuilder(options), encoder: encoder}
}

type lineWriter struct {
	w       io.Writer
	builder *Builder
	encoder RowEncoder
	buffer  []byte
}

func (w *lineWriter) Write(run *trace.Run) error {
	built, err := w.builder.Add(run)
	if err != nil {
		return err
	}
	return w.writeRows(built)
}

func (w *lineWriter) Close() error { return w.writeRows(w.builder.Finish()) }

func (w *lineWriter) writeRows(built []*Span) error {
	w.encoder.Begin(built)
	for i, span := range built {
		w.buffer = append(w.encoder.AppendRow(w.buffer, span), '\n')
		if len(w.buffer) >= flushSize || i == len(built)-1 {
			_, err := w.w.Write(w.buffer)
			if w.buffer = w.buffer[:0]; err != nil {
				return err
			}
		}
	}
	return nil
}
