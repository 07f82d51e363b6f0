//go:build !race

package main

import (
	"os/exec"
	"strings"
	"testing"
)

// The race detector needs more address space than any such cap allows.
func TestALongLineIsRefusedUnderACapOnMemory(t *testing.T) {
	const script = `{ cat "$0"; printf '{"text":"'; head -c 300000000 /dev/zero | tr '\0' x; } | gzip -1 > "$1"
		ulimit -d 280000; ulimit -t 30; GOMAXPROCS=2 exec tracectl convert "$1" --max-record 16MiB`
	output, err := exec.CommandContext(t.Context(), "sh", "-c", script, recording+"/stdout.jsonl", t.TempDir()+"/long.gz").CombinedOutput()
	if err != nil || !strings.Contains(string(output), "raise --max-record") || !strings.Contains(string(output), "schema_version") {
		t.Errorf("%v: %.300s", err, output)
	}
}
