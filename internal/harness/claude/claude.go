// Package claude reads the stdout and the sessions of Claude Code.
package claude

import "github.com/tracectl/tracectl/internal/format"

// Harness is Claude Code's line in the table of formats.
var Harness = format.Harness{Name: "claude", Agent: "claude-code"}
