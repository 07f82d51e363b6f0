//go:build unix

package main

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// convertArchive returns the command that converts a tar of some entries and of
// many trajectories, and the folder that is its TMPDIR.
func convertArchive(t *testing.T, trajectories int, entries ...tar.Header) (*exec.Cmd, string) {
	t.Helper()
	for i := range trajectories {
		entries = append(entries, tar.Header{Name: fmt.Sprintf("runs/%d.json", i)})
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, entry := range entries {
		var content []byte
		if entry.Linkname == "" {
			content = fmt.Appendf(nil, `{"schema_version":"ATIF-v1.7","session_id":%q,"agent":{"name":"a","version":"1"},
  "steps":[{"step_id":1,"source":"user","message":%q}]}`, entry.Name, strings.Repeat("word ", 4000))
		}
		entry.Size = int64(len(content))
		if err := w.WriteHeader(&entry); err != nil {
			t.Fatal(err)
		}
		if _, err := w.Write(content); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	temp := t.TempDir()
	cmd := exec.Command("tracectl", "convert", "--strict")
	cmd.Stdin, cmd.Env = &archive, append(os.Environ(), "TMPDIR="+temp)
	return cmd, temp
}

func entriesIn(t *testing.T, folder string) int {
	t.Helper()
	entries, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	return len(entries)
}

func TestArchiveEntriesStayInside(t *testing.T) {
	outside := t.TempDir()
	cmd, temp := convertArchive(t, 1,
		tar.Header{Name: "../up.json"},
		tar.Header{Name: filepath.Join(outside, "absolute.json")},
		tar.Header{Name: "link", Typeflag: tar.TypeSymlink, Linkname: outside},
		tar.Header{Name: "link/through.json"})
	var stderr strings.Builder
	cmd.Stderr = &stderr
	_ = cmd.Run() // The status is checked below.
	if cmd.ProcessState.ExitCode() != int(exitFault) || !strings.Contains(stderr.String(), "[unsafe-path]") {
		t.Errorf("%s: %s", cmd.ProcessState, &stderr)
	}
	if n := entriesIn(t, outside) + entriesIn(t, temp); n > 0 {
		t.Errorf("%d files were left outside the archive's folder", n)
	}
}

func TestInterruptRemovesTemporaryFiles(t *testing.T) {
	// The output is far more than a pipe holds, so the command cannot finish first.
	cmd, temp := convertArchive(t, 300)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := stdout.Read(make([]byte, 1)); err != nil || entriesIn(t, temp) == 0 {
		t.Errorf("nothing was unpacked (%v)", err)
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	_, _ = io.Copy(io.Discard, stdout)
	_ = cmd.Wait() // The status is checked below.
	if status, left := cmd.ProcessState.ExitCode(), entriesIn(t, temp); status != int(exitInterrupted) || left > 0 {
		t.Errorf("exit status %d, and %d temporary folders are left", status, left)
	}
}
