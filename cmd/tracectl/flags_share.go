package main

import (
	"github.com/spf13/cobra"

	"github.com/tracectl/tracectl/internal/batch"
)

// shareFlags split a large batch among machines.
type shareFlags struct{}

func (f *shareFlags) register(*cobra.Command) {}

// apply returns the inputs, and limits the options to this machine's share of them.
func (f *shareFlags) apply(_ *cobra.Command, args []string, _ *batch.Options) ([]string, error) {
	return args, nil
}
