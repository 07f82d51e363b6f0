package braintrust

import (
	"io"

	"github.com/tracectl/tracectl/internal/format"
	"github.com/tracectl/tracectl/internal/spans"
)

// fileEncoder writes rows as `bt sync push` takes them, with no destination.
type fileEncoder struct{ Encoder }

func (*fileEncoder) Begin([]*spans.Span) {}

func newWriter(w io.Writer, options format.WriteOptions) format.Writer {
	return spans.NewLineWriter(w, options, &fileEncoder{Encoder{Version: options.Version}})
}
