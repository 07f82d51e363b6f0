package main

import "github.com/spf13/cobra"

// evalFlags give runs their eval context.
type evalFlags struct{}

func (f *evalFlags) register(*cobra.Command) {}

func (f *evalFlags) editor(*cobra.Command) (editor, error) { return nil, nil }
