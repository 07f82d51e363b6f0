//go:build unix

package record_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tracectl/tracectl"
	"github.com/tracectl/tracectl/internal/record"
	"github.com/tracectl/tracectl/trace"
)

// replay is a script that runs in a golden recording's folder, with its home.
func replay(t *testing.T, recording, script string) record.Command {
	t.Helper()
	folder, err := filepath.Abs(filepath.Join("../../testdata/golden", recording))
	if err != nil {
		t.Fatal(err)
	}
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(folder, "home")}
	return record.Command{Argv: []string{"sh", "-c", script}, Dir: folder, Env: env}
}

func traced(ctx context.Context, t *testing.T, command record.Command) (*trace.Run, record.Exit) {
	t.Helper()
	result, err := record.Run(ctx, command, record.Options{})
	if err != nil || result.Err != nil || len(result.Runs) != 1 {
		t.Fatalf("got %+v and %v, want one run", result, err)
	}
	if err := result.Runs[0].Validate(); err != nil {
		t.Fatal(err)
	}
	return result.Runs[0], result.Exit
}

func TestSessionIsFoundByTheCommandsEnvironment(t *testing.T) {
	for _, harness := range []string{"codex", "claude", "opencode", "grok"} {
		t.Run(harness, func(t *testing.T) {
			t.Parallel()
			var passed bytes.Buffer
			command := replay(t, harness+"/basic", "cat stdout.jsonl; exit 7")
			command.Stdout = &passed
			run, exit := traced(t.Context(), t, command)

			transcript := filepath.Join(command.Dir, "stdout.jsonl")
			want, err := tracectl.Enrich(t.Context(), []string{transcript}, filepath.Join(command.Dir, "home"), tracectl.ReadOptions{})
			if err != nil {
				t.Fatal(err)
			}
			if run.Prompt() != want.Prompt() || run.TreeSpend() != want.TreeSpend() || exit.Code != 7 {
				t.Errorf("got %q with %v and %s, want %q with %v", run.Prompt(), run.TreeSpend(), exit, want.Prompt(), want.TreeSpend())
			}
			if printed, err := os.ReadFile(transcript); err != nil || !bytes.Equal(printed, passed.Bytes()) {
				t.Errorf("stdout was changed on its way (%v)", err)
			}
		})
	}
}

func TestCallsAreTimedByArrivalWithoutASession(t *testing.T) {
	for _, harness := range []string{"codex", "claude", "grok"} {
		t.Run(harness, func(t *testing.T) {
			t.Parallel()
			command := replay(t, harness+"/basic", `sed 's/"timestamp":/"was":/;s/"written_at":/"was":/' stdout.jsonl`)
			command.Env = append(command.Env, "HOME="+t.TempDir())
			run, _ := traced(t.Context(), t, command)
			calls := 0
			for _, call := range run.Calls() {
				if calls++; call.Interval.Start.Before(run.Eval.Setup.Start) || call.Interval.End.IsZero() {
					t.Errorf("%s took %v in a process that began at %v", call.Name, call.Interval, run.Eval.Setup.Start)
				}
			}
			if calls == 0 || run.Eval.Teardown.Start.IsZero() {
				t.Errorf("%d calls, and the teardown is %v", calls, run.Eval.Teardown)
			}
		})
	}
}

// whenReady acts once the command has said a line on stderr, and reports when all that hold stderr have gone.
func whenReady(t *testing.T, command *record.Command, act func()) (wait func()) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	command.Stderr = writer
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		defer reader.Close()
		lines := bufio.NewReader(reader)
		_, _ = lines.ReadString('\n')
		act()
		_, _ = io.Copy(io.Discard, lines)
	}()
	return func() {
		writer.Close()
		<-gone
	}
}

func TestCancellingEndsTheGroupAndKeepsTheTrace(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	command := replay(t, "codex/killed", "trap '' TERM; cat stdout.jsonl; sleep 900 & echo ready >&2; wait")
	command.OwnGroup = true
	wait := whenReady(t, &command, cancel)
	run, exit := traced(ctx, t, command)
	wait() // It hangs if the sleep survived.
	if exit.Signal != syscall.SIGKILL || run.Outcome != trace.Interrupted || run.Prompt().IsZero() {
		t.Errorf("got %s, %s and the prompt %q", exit, run.Outcome, run.Prompt())
	}
}

func TestSignalsReachTheCommand(t *testing.T) {
	signals := make(chan os.Signal, 1)
	command := replay(t, "codex/basic", "trap 'cat stdout.jsonl; exit 9' USR1; echo ready >&2; while :; do sleep 0.05; done")
	command.Signals = signals
	defer whenReady(t, &command, func() { signals <- syscall.SIGUSR1 })()
	if _, exit := traced(t.Context(), t, command); exit.Code != 9 {
		t.Errorf("got %s, want what the trap exits with", exit)
	}
}

func TestWhatCannotBeTracedKeepsItsExit(t *testing.T) {
	for script, complaint := range map[string]string{"exit 4": "printed nothing", "echo hello; exit 4": "codex exec --json"} {
		result, err := record.Run(t.Context(), replay(t, "codex/basic", script), record.Options{})
		if err != nil || result.Exit.Code != 4 || result.Err == nil || !strings.Contains(result.Err.Error(), complaint) {
			t.Errorf("%s: got %+v and %v, want %q", script, result, err, complaint)
		}
	}
	_, err := record.Run(t.Context(), record.Command{Argv: []string{"no-such-harness"}}, record.Options{})
	if notRun, ok := errors.AsType[*record.StartError](err); !ok || notRun.Code() != 127 {
		t.Errorf("a missing program gave %v", err)
	}
}
