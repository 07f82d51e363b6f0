package main

import (
	"iter"

	"github.com/spf13/cobra"

	"github.com/tracectl/tracectl/internal/batch"
	"github.com/tracectl/tracectl/trace"
)

// selectFlags choose among runs.
type selectFlags struct{}

func (f *selectFlags) register(*cobra.Command) {}

// apply checks the flags, and sets the options that filter.
func (f *selectFlags) apply(*batch.Options) error { return nil }

// narrow applies what can be decided only from all the runs.
func (f *selectFlags) narrow(runs iter.Seq2[*trace.Run, error]) iter.Seq2[*trace.Run, error] {
	return runs
}
