package main

import "github.com/spf13/cobra"

// checksFlags score runs.
type checksFlags struct{}

func (f *checksFlags) register(*cobra.Command) {}

func (f *checksFlags) editor(*cobra.Command) (editor, error) { return nil, nil }
