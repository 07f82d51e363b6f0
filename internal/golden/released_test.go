package golden_test

import (
	"path/filepath"
	"testing"

	"github.com/tracectl/tracectl"
)

// TestWrittenFilesStillOpen reads what this release writes, and what earlier ones wrote differently.
func TestWrittenFilesStillOpen(t *testing.T) {
	for _, recording := range loadTruths(t) {
		current, _ := filepath.Glob(filepath.Join(expectedFolder, recording.name+".[a-z]*"))
		earlier, _ := filepath.Glob(filepath.Join("../../testdata/released/*", recording.name+".[a-z]*"))
		if len(current) == 0 {
			t.Errorf("%s has no expected file", recording.name)
		}
		for _, path := range append(current, earlier...) {
			run, err := tracectl.Read(t.Context(), path, tracectl.ReadOptions{})
			if err != nil {
				t.Fatal(err)
			}
			check(t, path, run, recording.sessions(t)[0])
		}
	}
}
