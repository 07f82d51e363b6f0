// Package evalrun reads the folders that eval runners leave, and puts their
// phases and scores around each run.
package evalrun

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/tracectl/tracectl/internal/discover"
)

// Layouts are the eval runners' folders that discovery recognises.
var Layouts []discover.Layout

// digest makes a run's id differ from that of a namesake in another job.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}
