// Package evalrun reads the folders that eval runners leave, and puts their
// phases and scores around each run.
package evalrun

import "github.com/tracectl/tracectl/internal/discover"

// Layouts are the eval runners' folders that discovery recognises.
var Layouts []discover.Layout
