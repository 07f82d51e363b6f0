package jsonl

import (
	"bytes"
	"regexp"
	"sync"
)

// frameKind says what a piece of a file turned out to be.
type frameKind int

const (
	frameRecord frameKind = iota
	// frameTentative is an object at the end of a line of something else. It
	// counts only if the reader knows its type.
	frameTentative
	frameNoise
	frameDamaged
	frameCut
	frameOversize
)

// frame is a piece of a file. Its text is valid only while it is handled.
type frame struct {
	kind frameKind
	text []byte
	line int
}

// framer finds the records in lines that are not simply one record each:
// pretty-printed ones, arrays, logs with prefixes and colours, and damage.
type framer struct {
	emit      func(frame)
	maxRecord int64

	// pending is the record that earlier lines began, at line and indent.
	pending      []byte
	line, indent int
	scan         scanner
	// skipping is set in the rest of a pretty-printed record that was given up.
	skipping bool
}

var (
	// terminalCodes are colours and window titles. JSON cannot hold a raw escape.
	terminalCodes = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("\x1b(?:\\[[0-?]*[ -/]*[@-~]|\\][^\a\x1b]*(?:\a|\x1b\\\\)|[()][0-9A-Z]|[=>])")
	})
	// logPrefix is what CI systems put before each line: a time, after the
	// names of the job and step in `gh run view --log`.
	logPrefix = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[^\t"{]+\t[^\t"{]+\t)?\x{FEFF}?\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?:?(?:[ \t]|$)`)
	})
)

func clean(text []byte) []byte {
	if bytes.IndexByte(text, 0x1b) >= 0 {
		text = terminalCodes().ReplaceAll(text, nil)
	}
	// Files that were concatenated have a byte order mark in the middle.
	text = bytes.TrimLeft(bytes.TrimRight(text, "\r\n\x00"), "\uFEFF\r")
	if len(text) > 0 && !bytes.ContainsAny(text[:1], ` "{}`) {
		text = text[len(logPrefix().Find(text[:min(len(text), 256)])):]
	}
	return text
}

func (f *framer) feed(text []byte, line int) {
	if int64(len(text)) > f.maxRecord {
		f.interrupt()
		f.emit(frame{kind: frameOversize, line: line})
		return
	}
	text = clean(text)
	content := bytes.TrimLeft(text, " \t")
	if len(content) == 0 {
		return
	}
	indent := len(text) - len(content)
	outdented := indent <= f.indent
	switch {
	case outdented && content[0] == '{' && string(bytes.TrimSuffix(content, []byte{','})) != "{}":
		f.interrupt()
	case f.skipping:
		f.skipping = !outdented || content[0] != '}'
		return
	case f.pending != nil:
		content = f.extend(text)
	}
	for len(content) > 0 {
		content = f.begin(content, line, indent)
	}
}

// begin takes what starts the text, outside any record, and returns the rest.
func (f *framer) begin(text []byte, line, indent int) []byte {
	if text[0] == 0 {
		f.emit(frame{kind: frameDamaged, line: line})
		return bytes.TrimLeft(text, "\x00")
	}
	start := bytes.TrimLeft(text, " \t\r,[]")
	switch {
	case len(start) == 0:
		return nil
	case !opensObject(start):
		f.noise(start, line)
		return nil
	}
	f.scan = scanner{}
	if end := f.scan.advance(start); end >= 0 && isValid(start[:end]) {
		f.emit(frame{frameRecord, start[:end], line})
		return start[end:]
	}
	// Damage waits too, because the next line may complete it.
	f.pending, f.line, f.indent = bytes.Clone(start), line, indent
	return nil
}

func opensObject(text []byte) bool {
	inside, ok := bytes.CutPrefix(text, []byte{'{'})
	inside = bytes.TrimLeft(inside, " \t")
	return ok && (len(inside) == 0 || inside[0] == '"' || inside[0] == '}' || inside[0] == 0)
}

// noise handles text that begins no record, but may be the end of one or end in one.
func (f *framer) noise(text []byte, line int) {
	start := lastObject(text)
	if start < 0 && bytes.HasSuffix(text, []byte{'}'}) && bytes.Contains(text, []byte(`":`)) && !bytes.Contains(text, []byte(" {")) {
		f.emit(frame{frameDamaged, text, line})
		return
	}
	f.emit(frame{frameNoise, text, line})
	if start >= 0 {
		f.emit(frame{frameTentative, text[start:], line})
	}
}

// extend adds a line to the pending record, and returns what is left of it.
func (f *framer) extend(text []byte) []byte {
	if f.splice(text) {
		return nil
	}
	if f.scan.inString || f.scan.depth == 0 {
		pretty := f.isPretty()
		f.interrupt()
		if f.skipping = pretty && !bytes.HasPrefix(text[min(f.indent, len(text)):], []byte{'}'}); pretty {
			return nil
		}
		return bytes.TrimLeft(text, " \t")
	}
	end := f.scan.advance(text)
	if end >= 0 {
		f.emit(frame{frameRecord, append(append(f.pending, '\n'), text[:end]...), f.line})
		f.pending = nil
		return text[end:]
	}
	if f.pending = append(append(f.pending, '\n'), text...); int64(len(f.pending)) > f.maxRecord {
		f.emit(frame{kind: frameOversize, line: f.line})
		f.pending, f.skipping = nil, true
	}
	return nil
}

// isPretty reports whether the pending record's first line is a lone brace.
func (f *framer) isPretty() bool { return len(f.pending) == 1 || f.pending[1] == '\n' }

// splice recovers two records of which one was printed inside the other: the
// pending line is then the outer one's start and the whole inner one.
func (f *framer) splice(rest []byte) bool {
	if f.isPretty() || bytes.IndexByte(f.pending, '\n') >= 0 {
		return false
	}
	inner := lastObject(f.pending)
	if inner <= 0 {
		return false
	}
	outer := append(f.pending[:inner:inner], rest...)
	if !isValid(outer) {
		return false
	}
	f.emit(frame{frameRecord, outer, f.line})
	f.emit(frame{frameRecord, f.pending[inner:], f.line})
	f.pending = nil
	return true
}

// interrupt gives up the pending record, because another begins.
func (f *framer) interrupt() { f.giveUp(frameDamaged) }

// finish gives up the pending record at the end of the file.
func (f *framer) finish() {
	if f.scan.depth > 0 {
		f.giveUp(frameCut)
	} else {
		f.giveUp(frameDamaged)
	}
}

func (f *framer) giveUp(kind frameKind) {
	text := f.pending
	if f.pending, f.skipping = nil, false; text == nil {
		return
	}
	// A writer that died in mid-record is followed by the next one's first
	// record. Where a value could begin, it is rather a part of the cut one.
	start := lastObject(text)
	if before := bytes.TrimSpace(text[:max(start, 0)]); start <= 0 || bytes.ContainsAny(before[len(before)-1:], ":,[") {
		f.emit(frame{kind, text, f.line})
		return
	}
	f.emit(frame{frameDamaged, text[:start], f.line})
	f.emit(frame{frameTentative, text[start:], f.line})
}
