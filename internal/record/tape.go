package record

import (
	"bytes"
	"errors"
	"os"
	"time"

	"github.com/tracectl/tracectl/internal/source"
)

// tape keeps a command's stdout in a temporary file, and when each line arrived.
// It holds its first error back, because the command must run regardless.
type tape struct {
	file source.File
	out  *os.File
	// arrivals has a time for each line, and the last is that of an unfinished one.
	arrivals source.Arrivals
	err      error
}

func newTape(temp *source.Temp) *tape {
	dir, err := temp.Dir()
	if err != nil {
		return &tape{err: err}
	}
	t := &tape{file: source.Named(dir).Confined().Join("stdout"), arrivals: make(source.Arrivals, 1)}
	t.file.Name, t.file.Arrivals = "the command's stdout", &t.arrivals
	t.out, t.err = os.Create(t.file.Path)
	return t
}

func (t *tape) add(data []byte, arrived time.Time) {
	if t.err != nil {
		return
	}
	_, t.err = t.out.Write(data)
	arrived = arrived.UTC()
	t.arrivals[len(t.arrivals)-1] = arrived
	for range bytes.Count(data, []byte{'\n'}) {
		t.arrivals = append(t.arrivals, arrived)
	}
}

func (t *tape) close() (source.File, error) {
	if t.out == nil {
		return t.file, t.err
	}
	return t.file, t.file.Wrap(errors.Join(t.err, t.out.Close()))
}
