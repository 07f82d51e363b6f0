//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const recording = "../../testdata/golden/claude/subagent"

func TestAFullDiskLeavesNoPartialFile(t *testing.T) {
	folder := t.TempDir()
	kept := filepath.Join(folder, "trace.json")
	if err := os.WriteFile(kept, []byte("earlier"), 0o600); err != nil {
		t.Fatal(err)
	}
	// A limit on the size of files fails a write as a full disk does.
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `trap '' XFSZ; ulimit -f 1; exec tracectl convert "$0" -o "$1"`, recording, kept)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(string(output), "trace.json: cannot write it") {
		t.Errorf("%v: %s", cmd.ProcessState, output)
	}
	entries, _ := os.ReadDir(folder)
	if content, _ := os.ReadFile(kept); len(entries) != 1 || string(content) != "earlier" {
		t.Errorf("the folder has %v, and the file %.20q", entries, content)
	}
}

func TestAClosedPipeEndsQuietly(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	for _, command := range []string{"convert", "ls", "stats", "show"} {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(t.Context(), "tracectl", command, recording)
		cmd.Stdout, cmd.Stderr = writer, &stderr
		if err := cmd.Run(); err != nil || stderr.Len() > 0 {
			t.Errorf("%s: %v: %s", command, err, &stderr)
		}
	}
}
