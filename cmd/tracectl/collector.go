package main

import (
	"os"
	"runtime/debug"
)

// Most of what a conversion allocates is the run itself, so collections find
// little to free. The ballast delays the first ones, and its pages are never
// touched, so they take no memory. The low percentage keeps a large heap tight.
const (
	ballastSize = 80 << 20
	gcPercent   = 35
)

var ballast []byte //nolint:unused // It only has to be reachable.

// tuneCollector trades a little memory for time, unless the user has tuned it or
// memory is capped in a way that counts untouched pages.
func tuneCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" || isMemoryCapped() {
		return
	}
	debug.SetGCPercent(-1)
	ballast = make([]byte, ballastSize)
	preferHugePages()
	debug.SetGCPercent(gcPercent)
}
