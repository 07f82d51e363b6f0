//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/tracectl/tracectl/bench/inflate"
)

// trial is a command, and what its runs took.
type trial struct {
	name string
	args []string

	seconds                []float64
	peakBytes, outputBytes int64
}

// command sees no home folder but the one with the session.
func command(home string, args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.Stderr = []string{"HOME=" + home}, os.Stderr
	return cmd
}

// measure takes the trials in turn, so that a busy moment does not fall on one alone.
func measure(trials []*trial, home string, rounds int) error {
	for range rounds {
		for _, t := range trials {
			cmd, start := command(home, t.args...), time.Now()
			if err := cmd.Run(); err != nil {
				return fmt.Errorf("%s: %w", cmd, err)
			}
			t.seconds = append(t.seconds, time.Since(start).Seconds())
			if usage, ok := cmd.ProcessState.SysUsage().(*syscall.Rusage); ok {
				t.peakBytes = max(t.peakBytes, usage.Maxrss<<10)
			}
		}
	}
	return nil
}

func (t *trial) median() float64 { return slices.Sorted(slices.Values(t.seconds))[len(t.seconds)/2] }

// verify checks that every command finds the session's totals. A trace is counted by reading it back.
func (t tools) verify(trials []*trial, home string, want inflate.Totals) error {
	peer, err := totalsOf[struct{ TotalTokens int64 }](home, trials[0].args...)
	if err != nil || peer.TotalTokens != want.PromptTokens+want.CompletionTokens {
		return errors.Join(err, fmt.Errorf("ccusage counts %d tokens, want those of %+v", peer.TotalTokens, want))
	}
	output := filepath.Join(home, "output")
	for i, next := range trials[1:] {
		count := next.args
		if i > 0 {
			if err := command(home, slices.Concat(next.args, []string{"--strict", "-o", output})...).Run(); err != nil {
				return fmt.Errorf("%s: %w", next.name, err)
			}
			info, err := os.Stat(output)
			if err != nil {
				return err
			}
			next.outputBytes, count = info.Size(), []string{t.tracectl, "stats", output, "--json", "--max-record", "8GiB"}
		}
		if got, err := totalsOf[inflate.Totals](home, count...); err != nil || got != want {
			return errors.Join(err, fmt.Errorf("%s has %+v, want %+v", next.name, got, want))
		}
	}
	return os.Remove(output)
}

func totalsOf[T any](home string, args ...string) (T, error) {
	var printed struct{ Totals T }
	output, err := command(home, args...).Output()
	if err == nil {
		err = json.Unmarshal(output, &printed)
	}
	return printed.Totals, err
}
