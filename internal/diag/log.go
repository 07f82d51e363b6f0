package diag

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tracectl/tracectl/trace"
)

// maxListed bounds the distinct diagnostics of one code, so that a file of
// garbage gives a report that can be read. The rest are counted.
const maxListed = 20

// Pos is a place in the input. Line is 0 for a whole file.
type Pos struct {
	File string
	Line int
}

// String formats the place as "file:line".
func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Log gathers one run's report. The zero value is ready, and a Log is for one
// goroutine at a time, which keeps reports in a fixed order.
type Log struct {
	Pairing trace.Pairing

	records     map[recordKind]int
	diagnostics []trace.Diagnostic
	listed      map[string][]int
	totals      []trace.TotalCheck
	redacted    map[string]int
}

type recordKind struct {
	name string
	fate trace.Fate
}

// Add records a finding. Equal findings in one file are counted as one, at the
// line of the first.
func (l *Log) Add(code Code, at Pos, format string, args ...any) {
	definition, _ := Lookup(code)
	l.add(trace.Diagnostic{
		Code: string(code), Severity: definition.Severity, Message: fmt.Sprintf(format, args...),
		File: at.File, Line: at.Line, Count: 1,
	})
}

func (l *Log) add(found trace.Diagnostic) {
	listed := l.listed[found.Code]
	if len(listed) >= maxListed && !slices.ContainsFunc(listed, l.sameAs(found)) {
		found.Message, found.File, found.Line = "more of the same kind", "", 0
	}
	if i := slices.IndexFunc(listed, l.sameAs(found)); i >= 0 {
		l.diagnostics[listed[i]].Count += found.Count
		return
	}
	if l.listed == nil {
		l.listed = map[string][]int{}
	}
	l.listed[found.Code] = append(listed, len(l.diagnostics))
	l.diagnostics = append(l.diagnostics, found)
}

func (l *Log) sameAs(found trace.Diagnostic) func(int) bool {
	return func(i int) bool {
		return l.diagnostics[i].Message == found.Message && l.diagnostics[i].File == found.File
	}
}

// Count records the fate of n records of one type.
func (l *Log) Count(recordType string, fate trace.Fate, n int) {
	if l.records == nil {
		l.records = map[recordKind]int{}
	}
	l.records[recordKind{recordType, fate}] += n
}

// Redacted records that n secrets of one kind were hidden.
func (l *Log) Redacted(kind string, n int) {
	if l.redacted == nil {
		l.redacted = map[string]int{}
	}
	l.redacted[kind] += n
}

// Total is one of our sums beside the harness's own figure of the same scope.
type Total struct {
	Run, Scope       string
	Summed, Reported trace.Usage
	// KnownGap, if set, is why the harness's figure is expected to differ.
	KnownGap string
	At       Pos
}

// Compare records a total, and a finding if the two figures differ.
func (l *Log) Compare(total Total) {
	l.compare(total, "prompt_tokens", total.Summed.Input, total.Reported.Input)
	l.compare(total, "completion_tokens", total.Summed.Output, total.Reported.Output)
}

func (l *Log) compare(total Total, metric string, summed, reported trace.Optional[int64]) {
	if !reported.Known {
		return
	}
	l.totals = append(l.totals, trace.TotalCheck{
		Run: total.Run, Scope: total.Scope, Metric: metric, Summed: summed.Value, Reported: reported.Value,
	})
	const message = "the requests sum to %d %s, but %s has %d"
	switch {
	case summed.Value == reported.Value:
	case total.KnownGap != "":
		l.Add(TotalGap, total.At, message+": %s", summed.Value, metric, total.Scope, reported.Value, total.KnownGap)
	default:
		l.Add(TotalMismatch, total.At, message, summed.Value, metric, total.Scope, reported.Value)
	}
}

// Withdraw removes the findings of some codes, once another source has made up
// for what they describe.
func (l *Log) Withdraw(codes ...Code) {
	all := l.diagnostics
	l.diagnostics, l.listed = nil, nil
	for _, found := range all {
		if !slices.Contains(codes, Code(found.Code)) {
			l.add(found)
		}
	}
}

// Merge adds everything in a report, which may be nil.
func (l *Log) Merge(report *trace.Report) {
	if report == nil {
		return
	}
	for _, records := range report.Records {
		l.Count(records.Type, records.Fate, records.Count)
	}
	for _, found := range report.Diagnostics {
		l.add(found)
	}
	for kind, n := range report.Redacted {
		l.Redacted(kind, n)
	}
	l.totals = append(l.totals, report.Totals...)
	l.Pairing.Paired += report.Pairing.Paired
	l.Pairing.TranscriptOnly += report.Pairing.TranscriptOnly
	l.Pairing.SessionOnly += report.Pairing.SessionOnly
}

// Take returns the report and empties the log. Its lists are never nil, so
// that they are arrays in JSON.
func (l *Log) Take() *trace.Report {
	report := &trace.Report{
		Records:     make([]trace.RecordCount, 0, len(l.records)),
		Diagnostics: append([]trace.Diagnostic{}, l.diagnostics...),
		Totals:      append([]trace.TotalCheck{}, l.totals...),
		Pairing:     l.Pairing,
		Redacted:    l.redacted,
	}
	for kind, n := range l.records {
		report.Records = append(report.Records, trace.RecordCount{Type: kind.name, Fate: kind.fate, Count: n})
	}
	slices.SortFunc(report.Records, func(a, b trace.RecordCount) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Fate, b.Fate))
	})
	*l = Log{}
	return report
}

// Amend lets a later stage, such as a writer, add to a run's report.
func Amend(run *trace.Run, amend func(*Log)) {
	var log Log
	log.Merge(run.Report)
	amend(&log)
	run.Report = log.Take()
}
