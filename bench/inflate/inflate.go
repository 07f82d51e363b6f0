// Package inflate makes a large session by repeating the turn of a recording,
// with fresh ids, later times, running totals and tool output of a real size.
package inflate

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Totals are what a converter must find in a session.
type Totals struct {
	Requests         int64 `json:"requests"`
	Calls            int64 `json:"calls"`
	PromptTokens     int64 `json:"prompt_tokens"`
	CompletionTokens int64 `json:"completion_tokens"`
}

// seed is the recording "basic" of a harness.
type seed struct {
	// session is a pattern below the home folder.
	session string
	// opening matches the records that a session has only once.
	opening string
	// totals are the recording's ground truth.
	totals Totals
}

var seeds = map[string]seed{
	"claude": {
		".claude/projects/*/*.jsonl",
		`"type":"(attachment|api-request-shape|api-request-blob|cost-state)"`,
		Totals{3, 2, 10629, 240},
	},
	"codex": {
		".codex/sessions/*/*/*/*.jsonl",
		`"type":"(session_meta|world_state)"|"role":"developer"`,
		Totals{3, 2, 8082, 618},
	},
}

// Harnesses are those that can be inflated.
var Harnesses = []string{"claude", "codex"}

// turnLength is more than the recorded turns took.
const turnLength = 5 * time.Second

// Session writes about size bytes into a home folder, where the harness would
// keep them. The recordings are in golden.
func Session(harness, golden string, size int64, home string) (path string, totals Totals, err error) {
	from, recorded := seeds[harness], filepath.Join(golden, harness, "basic", "home")
	matches, _ := filepath.Glob(filepath.Join(recorded, from.session))
	if len(matches) != 1 {
		return "", totals, fmt.Errorf("%s has no one session of %s; run this from the repository's root", recorded, harness)
	}
	content, err := os.ReadFile(matches[0])
	if err != nil {
		return "", totals, err
	}
	first := withOutput(string(content))
	turn := regexp.MustCompile(`(?m)^.*(`+from.opening+`).*\n`).ReplaceAllString(first, "")
	if harness == "claude" {
		// Its closing total would be that of one turn.
		first = regexp.MustCompile(`(?m)^.*"type":"cost-state".*\n`).ReplaceAllString(first, "")
	}
	copies := max(1, size/int64(len(turn)))

	path = filepath.Join(home, strings.TrimPrefix(matches[0], recorded))
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return "", totals, err
	}
	file, err := os.Create(path)
	if err != nil {
		return "", totals, err
	}
	out := bufio.NewWriter(file)
	_, _ = out.WriteString(first) // Flush has the error.
	repeated := newTemplate(turn, matches[0])
	for n := int64(1); n < copies; n++ {
		for _, part := range repeated {
			_, _ = out.WriteString(part(n))
		}
	}
	t := from.totals
	totals = Totals{t.Requests * copies, t.Calls * copies, t.PromptTokens * copies, t.CompletionTokens * copies}
	return path, totals, errors.Join(out.Flush(), file.Close())
}

// withOutput gives each tool 4 KB of source code to print, as the scripted ones print a word.
func withOutput(session string) string {
	var code strings.Builder
	for i := 0; code.Len() < 4000; i++ {
		fmt.Fprintf(&code, "\tif err := step%d(ctx, \"input-%d.json\"); err != nil { // Stop at the first failure.\n\t\treturn err\n\t}\n", i, i)
	}
	quoted := strconv.Quote(code.String())
	starts := regexp.MustCompile(`"(stdout|aggregated_output)":"|"type":"tool_result","content":"|\\nOutput:\\n`)
	return starts.ReplaceAllString(session, "${0}"+quoted[1:len(quoted)-1])
}

// template gives the pieces of the nth copy of a turn.
type template []func(n int64) string

func newTemplate(turn, path string) template {
	varying := regexp.MustCompile(`(?P<id>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?:msg|req|resp|toolu|call|rs|fc)_[0-9a-zA-Z]{12,})"` +
		`|"timestamp":"(?P<time>[^"]+)"|_at_ms":(?P<milliseconds>\d+)|"ordinal":(?P<ordinal>\d+)|_sequence":(?P<sequence>\d+)` +
		`|"(?:total|thread)_token_usage":(?P<total>\{[^}]*\})`)
	var pieces template
	var lastTotal map[string]int64
	done := 0
	for _, match := range varying.FindAllStringSubmatchIndex(turn, -1) {
		group := 1
		for match[2*group] < 0 {
			group++
		}
		before, text := turn[done:match[2*group]], turn[match[2*group]:match[2*group+1]]
		done = match[2*group+1]
		pieces = append(pieces, func(int64) string { return before }, vary(varying.SubexpNames()[group], text, path, &lastTotal))
	}
	return append(pieces, func(int64) string { return turn[done:] })
}

func vary(kind, text, path string, lastTotal *map[string]int64) func(n int64) string {
	number, _ := strconv.ParseInt(text, 10, 64)
	switch kind {
	case "id":
		if strings.Contains(path, text) {
			return func(int64) string { return text }
		}
		// The last four digits are what tells the recording's ids apart.
		return func(n int64) string { return fmt.Sprintf("%s%06x%s", text[:len(text)-10], n, text[len(text)-4:]) }
	case "time":
		at, _ := time.Parse(time.RFC3339, text)
		return func(n int64) string { return at.Add(time.Duration(n) * turnLength).Format("2006-01-02T15:04:05.000Z") }
	case "milliseconds":
		return func(n int64) string { return strconv.FormatInt(number+n*turnLength.Milliseconds(), 10) }
	case "total":
		var counts map[string]int64
		_ = json.Unmarshal([]byte(text), &counts) // The totals of the result would show a failure.
		*lastTotal = counts
		return func(n int64) string {
			running := make(map[string]int64, len(counts))
			for name, count := range counts {
				running[name] = count + n*(*lastTotal)[name]
			}
			encoded, _ := json.Marshal(running)
			return string(encoded)
		}
	default:
		return func(n int64) string { return strconv.FormatInt(number+n*math.MaxInt8, 10) }
	}
}
