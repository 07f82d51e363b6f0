package main

import "github.com/spf13/cobra"

// priceFlags estimate what the harness did not report.
type priceFlags struct{}

func (f *priceFlags) register(*cobra.Command) {}

func (f *priceFlags) editor(*cobra.Command) (editor, error) { return nil, nil }
