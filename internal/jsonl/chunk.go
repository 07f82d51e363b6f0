package jsonl

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"
)

const (
	// chunkSize is large enough to make the hand-over between goroutines
	// cheap, and small enough for a chunk to stay in a core's cache.
	chunkSize = 256 << 10
	// firstChunkSize keeps it cheap to read only a header.
	firstChunkSize = 32 << 10
	// pieceSize is where a long line stops growing in place, so that one past
	// the limit costs no more memory than the limit.
	pieceSize = 2 << 20
)

var chunkBuffers = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// chunk is some whole lines of a file.
type chunk struct {
	data   []byte
	buffer *[chunkSize]byte
	// oversize means that a line past the limit was dropped just before data.
	oversize bool
	last     bool
	err      error
}

func (c *chunk) release() { chunkBuffers.Put(c.buffer) }

// chunker cuts a stream into chunks at line ends.
type chunker struct {
	stream  io.Reader
	maxLine int64
	started bool
	// rest is the start of a line that the previous chunk did not finish.
	rest []byte
}

// all yields the chunks that are left.
func (c *chunker) all(yield func(chunk) bool) {
	for {
		if next := c.next(); !yield(next) || next.last {
			return
		}
	}
}

func (c *chunker) next() chunk {
	var out chunk
	out.buffer, _ = chunkBuffers.Get().(*[chunkSize]byte)
	data, step := append(out.buffer[:0], c.rest...), chunkSize/2
	if !c.started {
		c.started, step = true, firstChunkSize
	} else if len(data) < step {
		step = chunkSize - len(data)
	}
	var pieces [][]byte
	var held int64
	for dropping := false; ; step = chunkSize {
		if cap(data)-len(data) < step {
			data = slices.Grow(data, max(step, len(data)))
		}
		from := len(data)
		n, err := io.ReadFull(c.stream, data[from:from+step])
		data = data[:from+n]
		if dropping {
			var found bool
			_, data, found = bytes.Cut(data, []byte{'\n'})
			dropping = !found
		}
		if err != nil {
			out.data, out.last = after(pieces, data), true
			if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
				out.err = err
			}
			return out
		}
		if at := bytes.LastIndexByte(data[from:], '\n'); at >= 0 || out.oversize && !dropping {
			end := from + at + 1
			out.data, c.rest = after(pieces, data[:end]), append(c.rest[:0], data[end:]...)
			return out
		}
		switch {
		case dropping || held+int64(len(data)) > c.maxLine:
			pieces, data, dropping, out.oversize = nil, out.buffer[:0], true, true
		case len(data) >= pieceSize:
			pieces, held, data = append(pieces, data), held+int64(len(data)), make([]byte, 0, pieceSize)
		}
	}
}

func after(pieces [][]byte, last []byte) []byte {
	if pieces == nil {
		return last
	}
	return slices.Concat(append(pieces, last)...)
}
