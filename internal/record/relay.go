package record

import (
	"bytes"
	"io"
	"os"
	"time"
)

// A process that the command left behind may hold its stdout open for ever. So
// after the exit, reading stops when it has waited this long, or has had more
// than a pipe can hold.
const (
	lingerTime  = 500 * time.Millisecond
	lingerBytes = 4 << 20
)

type chunk struct {
	data    []byte
	arrived time.Time
}

// relay copies a command's stdout as it comes, and closes the pipe.
func relay(pipe *os.File, to io.Writer, seen func([]byte, time.Time), exited <-chan struct{}) {
	done := make(chan struct{})
	defer close(done)
	// If our reader has gone, the command finds that out as it would without us.
	defer pipe.Close()
	chunks := readChunks(pipe, done)
	pass := func(next chunk) bool {
		seen(next.data, next.arrived)
		if to == nil {
			return true
		}
		_, err := to.Write(next.data)
		return err == nil
	}

	for running := true; running; {
		select {
		case next, open := <-chunks:
			if !open || !pass(next) {
				return
			}
		case <-exited:
			running = false
		}
	}
	// Time spent on a slow reader of ours is not counted, or the end of the output could be lost.
	for patience, room := lingerTime, lingerBytes; room > 0 && patience > 0; {
		began := time.Now()
		select {
		case next, open := <-chunks:
			patience, room = patience-time.Since(began), room-len(next.data)
			if !open || !pass(next) {
				return
			}
		case <-time.After(patience):
			return
		}
	}
}

func readChunks(pipe io.Reader, done <-chan struct{}) <-chan chunk {
	chunks := make(chan chunk, 16)
	go func() {
		defer close(chunks)
		buffer := make([]byte, 64<<10)
		for {
			n, err := pipe.Read(buffer)
			if err != nil {
				return
			}
			select {
			case chunks <- chunk{bytes.Clone(buffer[:n]), time.Now()}:
			case <-done:
				return
			}
		}
	}()
	return chunks
}
