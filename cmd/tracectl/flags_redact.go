package main

import "github.com/spf13/cobra"

// redactFlags hide secrets.
type redactFlags struct{}

func (f *redactFlags) register(*cobra.Command) {}

func (f *redactFlags) editor(*cobra.Command) (editor, error) { return nil, nil }
