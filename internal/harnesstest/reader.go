package harnesstest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tracectl/tracectl/internal/enrich"
	"github.com/tracectl/tracectl/internal/format"
	"github.com/tracectl/tracectl/internal/normalize"
	"github.com/tracectl/tracectl/internal/source"
	"github.com/tracectl/tracectl/trace"
)

// Files are a session and its transcripts. Either may be absent.
type Files struct {
	Session     string
	Transcripts []string
}

// Recorded returns the files of the main session of a recording's folder.
func Recorded(tb testing.TB, folder string) Files {
	tb.Helper()
	var truth struct {
		Session string `json:"session"`
		Runs    []struct {
			Stdout  string `json:"stdout"`
			Session string `json:"session"`
		} `json:"runs"`
	}
	Must(tb, json.Unmarshal(Read(tb, filepath.Join(folder, "truth.json")), &truth))
	files := Files{Session: filepath.Join(folder, truth.Session)}
	for _, run := range truth.Runs {
		if run.Session == truth.Session {
			files.Transcripts = append(files.Transcripts, filepath.Join(folder, run.Stdout))
		}
	}
	return files
}

// WriteLines writes a file in a folder, and returns its path.
func WriteLines(tb testing.TB, folder, name string, lines ...string) string {
	tb.Helper()
	path := filepath.Join(folder, name)
	Must(tb, os.MkdirAll(filepath.Dir(path), 0o750))
	Must(tb, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	return path
}

// Reader reads one harness's files, without detection.
type Reader struct {
	Harness format.Harness
	Skim    bool
}

// Read returns the valid run of some files, with its report.
func (r Reader) Read(tb testing.TB, files Files) *trace.Run {
	tb.Helper()
	run, err := r.try(tb, files)
	Must(tb, err)
	return run
}

// try fails the test on an invalid run, and leaves an error to the caller.
func (r Reader) try(tb testing.TB, files Files) (*trace.Run, error) {
	env := source.NewEnv(source.Limits{})
	env.Skim = r.Skim
	defer env.Temp.Close()
	var transcripts []*enrich.Side
	for _, path := range files.Transcripts {
		sides, err := r.Harness.ReadTranscript(tb.Context(), env, source.Named(path))
		if err != nil {
			return nil, err
		}
		transcripts = append(transcripts, sides...)
	}
	var run *trace.Run
	if files.Session == "" {
		run = enrich.Concat(transcripts)
	} else {
		found, err := r.Harness.Index(tb.Context(), env, source.Named(files.Session))
		if err != nil || len(found) == 0 {
			return nil, cmp.Or(err, fmt.Errorf("%s has no session", files.Session))
		}
		session, err := found[0].Load(tb.Context(), env)
		if err != nil {
			return nil, err
		}
		if run = session.Run; transcripts != nil {
			run = enrich.Join(session, transcripts, enrich.CoveredTurns, env.Log)
		}
	}
	normalize.Run(run)
	run.Report = env.Log.Take()
	Must(tb, run.Validate())
	return run, nil
}

// Fuzz reads a session and a transcript, each alone and both joined. They may
// be refused, but any run must be valid. The seeds are recordings' folders.
func (r Reader) Fuzz(f *testing.F, seeds ...string) {
	for _, folder := range seeds {
		files := Recorded(f, folder)
		f.Add(string(Read(f, files.Session)), string(Read(f, files.Transcripts[0])))
	}
	f.Fuzz(func(t *testing.T, session, transcript string) {
		folder := t.TempDir()
		saved, printed := WriteLines(t, folder, "session.jsonl", session), []string{WriteLines(t, folder, "stdout.txt", transcript)}
		for _, files := range []Files{{saved, nil}, {"", printed}, {saved, printed}} {
			_, _ = r.try(t, files)
		}
	})
}

// CheckSkim fails unless skimming gives the same steps, calls and tokens.
func (r Reader) CheckSkim(t *testing.T, files Files) {
	t.Helper()
	whole, skimmed := r.Read(t, files), Reader{r.Harness, true}.Read(t, files)
	if Sketch(whole) != Sketch(skimmed) || whole.TreeSpend() != skimmed.TreeSpend() || Faults(whole) != Faults(skimmed) {
		t.Errorf("%v\nwhole:   %s %v %s\nskimmed: %s %v %s", files,
			Sketch(whole), whole.TreeSpend(), Faults(whole), Sketch(skimmed), skimmed.TreeSpend(), Faults(skimmed))
	}
}
