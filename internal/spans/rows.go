package spans

import (
	"iter"
	"slices"
	"sync"

	"github.com/tracectl/tracectl/internal/parallel"
)

// RowEncoder appends the encoding of a span. It is for one goroutine.
type RowEncoder func(dst []byte, span *Span) []byte

// blockSize is how many spans are encoded as one piece of work.
const blockSize = 64

// block is the encodings of some spans, and where each ends.
type block struct {
	data []byte
	ends []int
}

var blocks = sync.Pool{New: func() any { return new(block) }}

// Rows encodes spans on all cores, and yields them in order. A row is valid until the next.
func Rows(batches iter.Seq[[]*Span], newEncoder func() RowEncoder) iter.Seq[[]byte] {
	pieces := func(yield func([]*Span) bool) {
		for batch := range batches {
			for piece := range slices.Chunk(batch, blockSize) {
				if !yield(piece) {
					return
				}
			}
		}
	}
	encoders := sync.Pool{New: func() any { return newEncoder() }}
	encode := func(piece []*Span) *block {
		out, _ := blocks.Get().(*block)
		encoder, _ := encoders.Get().(RowEncoder)
		defer encoders.Put(encoder)
		out.data, out.ends = out.data[:0], out.ends[:0]
		for _, span := range piece {
			out.data = encoder(out.data, span)
			out.ends = append(out.ends, len(out.data))
		}
		return out
	}
	return func(yield func([]byte) bool) {
		for next := range parallel.Map(pieces, encode) {
			start := 0
			for _, end := range next.ends {
				if !yield(next.data[start:end]) {
					return
				}
				start = end
			}
			blocks.Put(next)
		}
	}
}
