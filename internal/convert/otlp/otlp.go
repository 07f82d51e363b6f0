// Package otlp reads and writes OpenTelemetry traces.
//
// Both encodings are written by hand, span by span: the generated types would
// need a decoded copy of all text, and protojson spells ids wrongly for OTLP.
// Tests hold both against the Collector's decoder.
package otlp

import "github.com/tracectl/tracectl/internal/format"

// Proto is a line in the table of formats.
var Proto = format.Format{Name: "otlp", Extension: ".otlp.pb", Binary: true, NewWriter: EncodingProto.newWriter}

// JSON is a line in the table of formats.
var JSON = format.Format{Name: "otlp-json", Extension: ".otlp.jsonl", NewWriter: EncodingJSON.newWriter}
