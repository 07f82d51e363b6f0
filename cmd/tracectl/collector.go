package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// ballastSize delays the first collections, which would find little to free.
// The pages are never touched, so they take no memory.
const ballastSize = 24 << 20

var ballast []byte

// tuneCollector trades a little memory for time, unless the user has tuned it.
func tuneCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	ballast = make([]byte, ballastSize)
	runtime.KeepAlive(ballast)
	debug.SetGCPercent(60)
}
