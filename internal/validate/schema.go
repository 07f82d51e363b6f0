package validate

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

//go:embed atif.schema.json
var schemaText string

var schema = sync.OnceValue(func() *jsonschema.Schema {
	return jsonschema.MustCompileString("https://tracectl.invalid/atif.schema.json", schemaText)
})

// checkSchema returns the faults that the JSON Schema finds in a document, in order of place.
func checkSchema(encoded []byte, to Destination) ([]Fault, error) {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	var document any
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	if members, ok := document.(map[string]any); ok && to == Intake {
		delete(members, "evaluation_context") // Intake's own addition to the format.
	}
	err := schema().Validate(document)
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return nil, err
	}
	causes := leaves(invalid, nil)
	slices.SortFunc(causes, func(a, b *jsonschema.ValidationError) int {
		return cmp.Or(comparePointers(a.InstanceLocation, b.InstanceLocation), cmp.Compare(a.KeywordLocation, b.KeywordLocation))
	})
	faults := make([]Fault, len(causes))
	for i, cause := range causes {
		faults[i] = explain(cause)
	}
	return faults, nil
}

func leaves(err *jsonschema.ValidationError, found []*jsonschema.ValidationError) []*jsonschema.ValidationError {
	if len(err.Causes) == 0 {
		return append(found, err)
	}
	for _, cause := range err.Causes {
		found = leaves(cause, found)
	}
	return found
}

// explain puts a broken keyword in a user's words.
func explain(cause *jsonschema.ValidationError) Fault {
	fault := Fault{Path: jsonPath(cause.InstanceLocation), Rule: "schema", Problem: cause.Message, Fix: "give it a value of that kind"}
	owner, keyword := path.Split(cause.AbsoluteKeywordLocation)
	switch path.Base(owner) {
	case "agentOnly":
		fault.Problem, fault.Fix = "only agent steps may have this field", "remove it"
	case "needsModelCall":
		fault.Problem, fault.Fix = "a step with llm_call_count 0 made no request", "remove the field, or correct the count"
	case "notOfThisPart":
		fault.Problem, fault.Fix = "a part of this type may not have this field", "move it to a part of its own"
	case "arguments":
		fault.Fix = `wrap other arguments as {"input": ...}`
	}
	switch keyword {
	case "required":
		fault.Problem, fault.Fix = "it lacks "+quotedNames(cause.Message), "add what is missing"
	case "additionalProperties":
		fault.Problem, fault.Fix = "ATIF has no field "+quotedNames(cause.Message)+" here", "move it under extra, or remove it"
	case "minItems":
		fault.Problem, fault.Fix = "it is empty", "add at least one step"
	case "enum":
		fault.Fix = "use one of those"
	case "minimum":
		fault.Fix = "leave out a figure that is not known"
	}
	return fault
}

// quotedNames returns the list in a message, sorted: the library takes it from a map.
func quotedNames(message string) string {
	start, end := strings.IndexByte(message, '\''), strings.LastIndexByte(message, '\'')
	if start < 0 || end <= start {
		return message
	}
	names := strings.Split(message[start:end+1], ", ")
	slices.Sort(names)
	return strings.Join(names, ", ")
}

// jsonPath rewrites a pointer such as /steps/2 as $.steps[2]. The schema names no key that needs quoting.
func jsonPath(pointer string) string {
	var out strings.Builder
	out.WriteByte('$')
	for _, part := range strings.Split(pointer, "/")[1:] {
		if _, err := strconv.Atoi(part); err == nil {
			fmt.Fprintf(&out, "[%s]", part)
		} else {
			out.WriteString("." + part)
		}
	}
	return out.String()
}

// comparePointers orders indexes as numbers.
func comparePointers(a, b string) int {
	return slices.CompareFunc(strings.Split(a, "/"), strings.Split(b, "/"), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
}
