// Package semconv maps spans to OpenTelemetry attributes and back.
//
// It writes the GenAI and the OpenInference conventions side by side, and the
// facts that neither has under "tracectl.". It reads those, and what
// OpenLLMetry, the Vercel AI SDK, pydantic-ai, Google ADK and NeMo Relay write.
package semconv

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/tracectl/tracectl/internal/jsonl"
	"github.com/tracectl/tracectl/internal/jsontext"
	"github.com/tracectl/tracectl/trace"
)

// Type says which field of a [Value] holds it.
type Type uint8

// The types of a value. String, Text and Bytes are all strings to OpenTelemetry:
// a value has the one that it came as, so that none is recoded on its way.
const (
	Empty Type = iota
	String
	Text
	// Bytes is valid UTF-8 in a buffer that its [Encoder] will reuse.
	Bytes
	Int
	Float
	Bool
	// Strings is an array that has String as its one element.
	Strings
)

// Value is the value of an attribute. A reader gives an array or a map as the
// String of its JSON encoding. Numbers and booleans are read from any type.
type Value struct {
	Type   Type
	Bool   bool
	String string
	Text   trace.Text
	Bytes  []byte
	Int    int64
	Float  float64
}

// StringValue returns a String.
func StringValue(s string) Value { return Value{Type: String, String: s} }

// TextValue returns a Text.
func TextValue(text trace.Text) Value { return Value{Type: Text, Text: text} }

// AsString returns a string as it is, and any other value as JSON.
func (v Value) AsString() string {
	switch v.Type {
	case Text:
		return v.Text.String()
	case Bytes:
		return string(v.Bytes)
	case Int:
		return strconv.FormatInt(v.Int, 10)
	case Float:
		return strconv.FormatFloat(v.Float, 'f', -1, 64)
	case Bool:
		return strconv.FormatBool(v.Bool)
	case Strings:
		return jsonl.From([]string{v.String}).String()
	default:
		return ValidString(v.String)
	}
}

// ValidString replaces invalid UTF-8, for which a receiver may refuse a whole request.
func ValidString(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return jsontext.Unescape(jsontext.Escape(s))
}

// AppendJSON appends the value as JSON of its own type.
func (v Value) AppendJSON(dst []byte) []byte {
	switch v.Type {
	case Text:
		return v.Text.AppendJSON(dst)
	case Int:
		return strconv.AppendInt(dst, v.Int, 10)
	case Float, Bool, Strings:
		return append(dst, v.AsString()...)
	case Bytes:
		v.String = unsafe.String(unsafe.SliceData(v.Bytes), len(v.Bytes)) // It is only read, and not kept.
	}
	return append(jsontext.AppendEscaped(append(dst, '"'), v.String), '"')
}

// AsText is [Value.AsString] as text.
func (v Value) AsText() trace.Text {
	if v.Type == Text {
		return v.Text
	}
	return trace.NewText(v.AsString())
}

func (v Value) isEmpty() bool {
	return v.Type == Empty || v.Type == String && v.String == "" || v.Type == Text && v.Text.IsZero()
}

// Attribute is a key and its value.
type Attribute struct {
	Key   string
	Value Value
}

// Event is a span's event.
type Event struct {
	Name       string
	Attributes []Attribute
}

// Attributes are what a reader found on a span. Each method takes the first of
// its keys that has a value.
type Attributes map[string]Value

func attributesOf(list []Attribute) Attributes {
	a := make(Attributes, len(list))
	for _, attribute := range list {
		a[attribute.Key] = attribute.Value
	}
	return a
}

func (a Attributes) value(keys ...string) Value {
	for _, key := range keys {
		if value := a[key]; !value.isEmpty() {
			return value
		}
	}
	return Value{}
}

func (a Attributes) has(keys ...string) bool        { return a.value(keys...).Type != Empty }
func (a Attributes) string(keys ...string) string   { return a.value(keys...).AsString() }
func (a Attributes) text(keys ...string) trace.Text { return a.value(keys...).AsText() }

func (a Attributes) number(keys ...string) trace.Optional[float64] {
	switch value := a.value(keys...); value.Type {
	case Empty:
		return trace.Optional[float64]{}
	case Int:
		return trace.Some(float64(value.Int))
	default:
		number, err := strconv.ParseFloat(value.AsString(), 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return trace.Optional[float64]{}
		}
		return trace.Some(number)
	}
}

func (a Attributes) count(keys ...string) trace.Optional[int64] {
	if number := a.number(keys...); number.Known && number.Value >= 0 && number.Value < 1<<53 {
		return trace.Some(int64(number.Value))
	}
	return trace.Optional[int64]{}
}

// decode reads as much of an attribute's JSON as fits a T.
func decode[T any](a Attributes, keys ...string) T {
	var into T
	if value := a.value(keys...); value.Type != Empty {
		_ = jsonl.Unmarshal([]byte(value.AsString()), &into) // Producers cut long values; the start is still of use.
	}
	return into
}

// below returns the attributes whose keys begin with prefix, less the prefix.
func (a Attributes) below(prefix string) Attributes {
	var found Attributes
	for key, value := range a {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			if found == nil {
				found = Attributes{}
			}
			found[rest] = value
		}
	}
	return found
}

// list undoes the flattening of a list as "<prefix>0.key", "<prefix>1.key" and
// so on. An element that is a plain value has the empty key.
func (a Attributes) list(prefix string) []Attributes {
	byIndex := map[int]Attributes{}
	for key, value := range a.below(prefix) {
		digits, rest, _ := strings.Cut(key, ".")
		if index, err := strconv.Atoi(digits); err == nil && digits == strconv.Itoa(index) {
			if byIndex[index] == nil {
				byIndex[index] = Attributes{}
			}
			byIndex[index][rest] = value
		}
	}
	var elements []Attributes
	for _, index := range slices.Sorted(maps.Keys(byIndex)) {
		elements = append(elements, byIndex[index])
	}
	return elements
}
