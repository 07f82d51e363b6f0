package trace

import "fmt"

// Report says what became of the input: nothing is lost in silence.
type Report struct {
	// Records counts the input's records, sorted by type and fate.
	Records     []RecordCount `json:"records"`
	Diagnostics []Diagnostic  `json:"diagnostics"`
	Pairing     Pairing       `json:"pairing"`
	// Totals compares our token sums with the harness's own.
	Totals []TotalCheck `json:"totals"`
	// Redacted counts the secrets that were hidden, by kind.
	Redacted map[string]int `json:"redacted,omitempty"`
}

// Fate is what became of an input record.
type Fate string

// The fates of a record.
const (
	FateConverted Fate = "converted"
	// FateIgnored records are understood and left out on purpose.
	FateIgnored Fate = "ignored"
	FateUnknown Fate = "unknown"
	FateDamaged Fate = "damaged"
)

// RecordCount is how many records of one type met one fate.
type RecordCount struct {
	Type  string `json:"type"`
	Fate  Fate   `json:"fate"`
	Count int    `json:"count"`
}

// Severity says how much a [Diagnostic] matters.
type Severity string

// The severities of a diagnostic.
const (
	// Fault means that the trace may lack something that the input has.
	Fault Severity = "fault"
	// Warning means that the trace is right, but a user should hear of it.
	Warning Severity = "warning"
	// Note marks a gap that the source is known to leave.
	Note Severity = "note"
)

// Diagnostic is one finding about the input.
type Diagnostic struct {
	// Code is stable, and is listed in docs/diagnostics.md.
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// File and Line locate the first occurrence. Line is 0 for a whole file.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Count is how often it occurred.
	Count int `json:"count"`
}

// String formats the diagnostic as "file:line: message [code]".
func (d Diagnostic) String() string {
	text := d.Message
	if d.Count > 1 {
		text += fmt.Sprintf(" (%d times)", d.Count)
	}
	switch {
	case d.File != "" && d.Line > 0:
		text = fmt.Sprintf("%s:%d: %s", d.File, d.Line, text)
	case d.File != "":
		text = d.File + ": " + text
	}
	return text + " [" + d.Code + "]"
}

// Pairing counts the calls of transcripts that were joined with sessions.
type Pairing struct {
	Paired int `json:"paired"`
	// TranscriptOnly calls are not in the session. SessionOnly calls were not
	// printed, which is usual for subagents and some tools.
	TranscriptOnly int `json:"transcript_only"`
	SessionOnly    int `json:"session_only"`
}

// TotalCheck compares one of our sums with the harness's total of the same scope.
type TotalCheck struct {
	Run string `json:"run"`
	// Scope says which of the harness's totals this is.
	Scope string `json:"scope"`
	// Metric is "prompt_tokens" or "completion_tokens".
	Metric   string `json:"metric"`
	Summed   int64  `json:"summed"`
	Reported int64  `json:"reported"`
}
