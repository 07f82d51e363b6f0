// Package jsonl reads files of JSON records into typed structs, and writes them.
//
// It binds structs by their tags, as encoding/json would, with
// these differences. Keys match exactly. A value of the wrong type costs only
// its field. [trace.Text] and [trace.JSON] stay encoded. [trace.Optional] tells
// absent from zero, and [TextOr] takes a string or something else. A
// [time.Time] is an RFC 3339 string. The options of a tag are:
//
//	omitzero  when writing, leave out a zero value or an empty slice or map
//	loose     when reading, a value of another type is expected and not reported
//	bulk      when skimming, keep only the start of a Text, and no long JSON
//	selects   after reading the field, skip the rest of the object unless its
//	          struct's Wanted method returns true
//
// A map[string]trace.JSON field tagged `json:",unknown"` holds the members
// that no other field does.
package jsonl

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/tracectl/tracectl/trace"
)

// TextOr is a field that is a string in some records and a T in others.
type TextOr[T any] struct {
	Text  trace.Text
	Value T
	// IsValue tells an empty T from an empty string.
	IsValue bool
}

// Selector is a struct with a field tagged "selects". It spares the decoding
// of records that will be ignored. Keys come in any order, so the other fields
// of an unwanted record may or may not be set.
type Selector interface {
	Wanted() bool
}

var (
	textType        = reflect.TypeFor[trace.Text]()
	jsonType        = reflect.TypeFor[trace.JSON]()
	timeType        = reflect.TypeFor[time.Time]()
	unmarshalerType = reflect.TypeFor[json.Unmarshaler]()
	marshalerType   = reflect.TypeFor[json.Marshaler]()
)

// instantiates reports whether t is an instance of the same generic type as Example.
func instantiates[Example any](t reflect.Type) bool {
	example := reflect.TypeFor[Example]()
	name, _, _ := strings.Cut(example.Name(), "[")
	return t.PkgPath() == example.PkgPath() && strings.HasPrefix(t.Name(), name+"[")
}

// field is a struct field with its tag parsed.
type field struct {
	name    string
	typ     reflect.Type
	offset  uintptr
	options []string
}

func (f field) has(option string) bool { return slices.Contains(f.options, option) }

// fieldsOf lists the tagged fields of a struct and of the structs embedded in it.
func fieldsOf(t reflect.Type) []field {
	var fields []field
	for member := range t.Fields() {
		tag, tagged := member.Tag.Lookup("json")
		switch {
		case member.Anonymous && !tagged && member.Type.Kind() == reflect.Struct:
			for _, inner := range fieldsOf(member.Type) {
				inner.offset += member.Offset
				fields = append(fields, inner)
			}
		case tagged && tag != "-":
			words := strings.Split(tag, ",")
			fields = append(fields, field{words[0], member.Type, member.Offset, words[1:]})
		}
	}
	return fields
}
