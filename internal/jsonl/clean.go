package jsonl

import (
	"bytes"
	"regexp"
	"sync"
)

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

// clean removes from a line what a terminal or a CI system added.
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
