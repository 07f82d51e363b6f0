// Package verifiers reads the results of Prime Intellect's verifiers.
package verifiers

import "github.com/tracectl/tracectl/internal/format"

// Format is a line in the table of formats.
var Format = format.Format{Name: "verifiers", Extension: ""}
