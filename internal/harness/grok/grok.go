// Package grok reads the stdout and the sessions of Grok.
package grok

import "github.com/tracectl/tracectl/internal/format"

// Harness is Grok's line in the table of formats.
var Harness = format.Harness{Name: "grok", Agent: "grok"}
