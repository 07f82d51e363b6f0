//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tracectl/tracectl/bench/inflate"
)

// BenchmarkStatsMemory counts 1 GB of different sessions, and fails above 200 MB of memory.
func BenchmarkStatsMemory(b *testing.B) {
	const total, limit = 1 << 30, 200e6
	for _, sessions := range []int64{200, 10} {
		b.Run(fmt.Sprintf("sessions=%d", sessions), func(b *testing.B) {
			home := b.TempDir()
			path, each, err := inflate.Session("claude", "../../testdata/golden", total/sessions, home)
			if err != nil {
				b.Fatal(err)
			}
			for i := range sessions - 1 {
				copyWithNewIDs(b, path, fmt.Sprintf("%08d", i))
			}
			b.SetBytes(total)
			for b.Loop() {
				cmd := exec.CommandContext(b.Context(), "tracectl", "stats", "--json", home)
				cmd.Env = append(os.Environ(), "GOMAXPROCS=16") // More cores read more at once.
				if got := statsTotals(b, cmd).Prompt; got != sessions*each.PromptTokens {
					b.Fatalf("counted %d prompt tokens, want %d", got, sessions*each.PromptTokens)
				}
				peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10)
				if b.ReportMetric(peak/1e6, "peak-MB"); peak > limit {
					b.Errorf("the peak was %.0f MB", peak/1e6)
				}
			}
		})
	}
}

// copyWithNewIDs goes line by line, because Linux counts this process's peak memory in its child's.
func copyWithNewIDs(b *testing.B, path, mark string) {
	id := strings.TrimSuffix(filepath.Base(path), ".jsonl")
	newID := mark + id[len(mark):]
	from, err := os.Open(path)
	if err != nil {
		b.Fatal(err)
	}
	defer from.Close()
	to, err := os.Create(filepath.Join(filepath.Dir(path), newID+".jsonl"))
	if err != nil {
		b.Fatal(err)
	}
	out, lines := bufio.NewWriterSize(to, 1<<20), bufio.NewScanner(from)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		line := bytes.ReplaceAll(lines.Bytes(), []byte(id), []byte(newID))
		_, _ = out.Write(append(bytes.ReplaceAll(line, []byte(`"msg_`), []byte(`"msg_`+mark)), '\n')) // Flush has the error.
	}
	if err := errors.Join(lines.Err(), out.Flush(), to.Close()); err != nil {
		b.Fatal(err)
	}
}
