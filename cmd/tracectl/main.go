// Command tracectl turns what a coding agent left behind into one exact trace.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	tuneCollector()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets temporary files be removed. A second one kills.
	context.AfterFunc(ctx, stop)
	// A closed pipe becomes an error of the write, for the same reason.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(execute(ctx, os.Args[1:]))
}
