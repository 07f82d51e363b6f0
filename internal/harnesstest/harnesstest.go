// Package harnesstest has what the tests of all harnesses' readers need.
package harnesstest

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tracectl/tracectl/internal/enrich"
	"github.com/tracectl/tracectl/internal/format"
	"github.com/tracectl/tracectl/internal/normalize"
	"github.com/tracectl/tracectl/internal/source"
	"github.com/tracectl/tracectl/trace"
)

// Golden returns a path under testdata/golden, from a harness's folder.
func Golden(path string) string { return filepath.Join("..", "..", "..", "testdata", "golden", path) }

// Copy returns a copy of a golden recording, for a test to change.
func Copy(t testing.TB, recording string) string {
	t.Helper()
	folder := t.TempDir()
	Must(t, os.CopyFS(folder, os.DirFS(Golden(recording))))
	return folder
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Glob returns the paths that match, of which there must be some.
func Glob(t testing.TB, pattern ...string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(pattern...))
	if len(paths) == 0 {
		t.Fatalf("nothing matches %q: %v", pattern, err)
	}
	return paths
}

// Read returns a file's bytes.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	Must(t, err)
	return data
}

// Write saves a file in a new folder, and returns its path.
func Write(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// Replace changes every occurrence of a text, of which the file must have one.
func Replace(t testing.TB, path, text, replacement string) {
	t.Helper()
	data := Read(t, path)
	if !bytes.Contains(data, []byte(text)) {
		t.Fatalf("%s lacks %q", path, text)
	}
	Must(t, os.WriteFile(path, bytes.ReplaceAll(data, []byte(text), []byte(replacement)), 0o600))
}

// Codes returns the sorted codes of a run's diagnostics of one severity.
func Codes(run *trace.Run, severity trace.Severity) []string {
	var codes []string
	for _, found := range run.Report.Diagnostics {
		if found.Severity == severity {
			codes = append(codes, found.Code)
		}
	}
	slices.Sort(codes)
	return slices.Compact(codes)
}

// Sides reads a file as a transcript and as a session file, and returns what either gave.
func Sides(t testing.TB, harness format.Harness, path string, skim bool) (transcripts, sessions []*enrich.Side) {
	t.Helper()
	env, file := source.NewEnv(source.Limits{}), source.Named(path)
	defer env.Temp.Close()
	env.Skim = skim
	transcripts, _ = harness.ReadTranscript(t.Context(), env, file)
	found, _ := harness.Index(t.Context(), env, file)
	for _, session := range found {
		if side, err := session.Load(t.Context(), env); err == nil {
			sessions = append(sessions, side)
		}
	}
	return transcripts, sessions
}

// CheckValid fails the test if a file gives a run that breaks the model's invariants.
func CheckValid(t testing.TB, harness format.Harness, path string) {
	t.Helper()
	transcripts, sessions := Sides(t, harness, path, false)
	for _, side := range slices.Concat(transcripts, sessions) {
		normalize.Run(side.Run)
		Must(t, side.Run.Validate())
	}
}

// CheckSkim fails the test if skimming a file changes anything that is counted.
func CheckSkim(t testing.TB, harness format.Harness, path string) {
	t.Helper()
	type tally struct {
		spend                      trace.Spend
		runs, steps, calls, failed int
		outcome                    trace.Outcome
		extent                     trace.Interval
	}
	count := func(skim bool) (tallies []tally) {
		transcripts, sessions := Sides(t, harness, path, skim)
		for _, side := range slices.Concat(transcripts, sessions) {
			sum := tally{spend: side.Run.TreeSpend(), outcome: side.Run.Outcome, extent: side.Run.Extent()}
			for run := range side.Run.Tree() {
				sum.runs, sum.steps = sum.runs+1, sum.steps+len(run.Steps)
				for _, call := range run.Calls() {
					if sum.calls++; call.Failed {
						sum.failed++
					}
				}
			}
			tallies = append(tallies, sum)
		}
		return tallies
	}
	if whole, skimmed := count(false), count(true); len(whole) == 0 || !slices.Equal(whole, skimmed) {
		t.Errorf("%s:\nwhole   %+v\nskimmed %+v", path, whole, skimmed)
	}
}
