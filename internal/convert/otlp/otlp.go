// Package otlp reads and writes OpenTelemetry traces.
package otlp

import "github.com/tracectl/tracectl/internal/format"

// Proto is a line in the table of formats.
var Proto = format.Format{Name: "otlp", Extension: ".otlp.pb"}

// JSON is a line in the table of formats.
var JSON = format.Format{Name: "otlp-json", Extension: ".otlp.jsonl"}
