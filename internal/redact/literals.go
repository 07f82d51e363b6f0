package redact

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tracectl/tracectl/internal/jsontext"
)

const (
	// A shorter value turns up by chance.
	minLiteral = 6
	// A shorter value is found only as a whole word.
	minInsideWord = 12
	// minLine is the shortest line of a value that is a secret by itself.
	minLine = 24
)

// literals finds any number of known values in one pass. The zero value is empty.
type literals struct {
	sieve *sieve
	// sizes lists the sizes of the values with a prefix, the largest first.
	sizes map[string][]int
	kinds map[string]kind
	// anywhere finds short values inside words too.
	anywhere bool
}

func (l *literals) isEmpty() bool { return l.sieve == nil }

// add adds a value in the spellings that it has in JSON and in URLs, and its lines.
func (l *literals) add(value string, k kind) {
	unescaped, _ := url.PathUnescape(value)
	for _, spelling := range []string{value, jsontext.Escape(value), url.QueryEscape(value), unescaped} {
		l.addExact(spelling, k)
	}
	for line := range strings.Lines(strings.ReplaceAll(value, `\n`, "\n")) {
		if line = strings.TrimSpace(line); len(line) >= minLine && all(line, isBase64) {
			l.addExact(line, k)
		}
	}
}

func (l *literals) addExact(value string, k kind) {
	// Half a character would leave the other half behind.
	if len(value) < minLiteral || strings.ToValidUTF8(value, "") != value {
		return
	}
	if l.isEmpty() {
		l.sieve, l.sizes, l.kinds = new(sieve), map[string][]int{}, map[string]kind{}
	}
	l.sieve.add(value)
	l.kinds[value] = k
	sizes := l.sizes[value[:minLiteral]]
	if at, listed := slices.BinarySearchFunc(sizes, len(value), func(a, b int) int { return b - a }); !listed {
		l.sizes[value[:minLiteral]] = slices.Insert(sizes, at, len(value))
	}
}

// escaped returns the values as JSON spells them, to rule a text out without decoding it.
func (l *literals) escaped() literals {
	escaped := literals{anywhere: true}
	for value, k := range l.kinds {
		escaped.addExact(jsontext.Escape(value), k)
	}
	return escaped
}

func (l *literals) find(found []finding, text string) []finding {
	if l.isEmpty() {
		return found
	}
	for at := l.sieve.next(text, 0); at >= 0 && at+minLiteral <= len(text); at = l.sieve.next(text, at+1) {
		for _, size := range l.sizes[text[at:at+minLiteral]] {
			k, ok := l.kinds[text[at:min(at+size, len(text))]]
			if ok && at+size <= len(text) && (size >= minInsideWord || l.anywhere || beginsWord(text, at) && !isAlnum(byteAt(text, at+size))) {
				found = append(found, finding{at, at + size, k})
				at += size - 1
				break
			}
		}
	}
	return found
}
