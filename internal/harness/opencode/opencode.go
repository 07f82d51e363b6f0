// Package opencode reads the stdout and the sessions of OpenCode.
package opencode

import "github.com/tracectl/tracectl/internal/format"

// Harness is OpenCode's line in the table of formats.
var Harness = format.Harness{Name: "opencode", Agent: "opencode"}
