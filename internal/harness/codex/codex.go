// Package codex reads the stdout and the sessions of Codex CLI.
package codex

import "github.com/tracectl/tracectl/internal/format"

// Harness is Codex CLI's line in the table of formats.
var Harness = format.Harness{Name: "codex", Agent: "codex"}
