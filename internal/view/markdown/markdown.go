// Package markdown writes runs as a readable transcript.
package markdown

import "github.com/tracectl/tracectl/internal/format"

// Format is a line in the table of formats.
var Format = format.Format{Name: "markdown", Extension: ".md"}
