// Package intake reads and writes Intake span rows.
package intake

import "github.com/tracectl/tracectl/internal/format"

// Format is a line in the table of formats.
var Format = format.Format{Name: "intake", Extension: ".intake.jsonl"}
