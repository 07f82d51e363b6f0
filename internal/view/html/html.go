// Package html writes runs as a timeline page.
package html

import "github.com/tracectl/tracectl/internal/format"

// Format is a line in the table of formats.
var Format = format.Format{Name: "html", Extension: ".html"}
