// Package braintrust reads and writes Braintrust span rows.
package braintrust

import "github.com/tracectl/tracectl/internal/format"

// Format is a line in the table of formats.
var Format = format.Format{Name: "braintrust", Extension: ".braintrust.jsonl"}
