package intake

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tracectl/tracectl/internal/jsonl"
	"github.com/tracectl/tracectl/trace"
)

// Intake reads a call's failure from its step, which can name only one call, or
// from a result that begins with errorPrefix, unless the tool reads files.
const (
	errorPrefix = "[error]"
	keyNamed    = "tool_result_metadata"
	keySole     = "tool_result_is_error"
)

type namedFailure struct {
	IsError bool `json:"is_error"`
	Raw     struct {
		CallID string  `json:"tool_use_id"`
		Rest   members `json:",unknown"`
	} `json:"raw_tool_result"`
	Rest members `json:",unknown"`
}

// failedCalls returns the ids of a run's failed calls. The run may be nil.
func failedCalls(run *trace.Run) map[string]bool {
	failed := map[string]bool{}
	for _, c := range cmp.Or(run, &trace.Run{}).Calls() {
		if c.Failed {
			failed[c.ID] = true
		}
	}
	return failed
}

// markFailures has Intake show every failed call as failed. A call that neither
// its step nor its text can mark moves to a step of its own, which is no request.
func markFailures(doc *document, failed map[string]bool) {
	var steps []*step
	for _, s := range doc.Steps {
		steps = append(append(steps, s), s.markFailures(failed)...)
	}
	for i, s := range steps {
		s.ID = i + 1
	}
	doc.Steps = steps
}

func (s *step) markFailures(failed map[string]bool) (added []*step) {
	var byText, byStep []*call
	for _, c := range s.Calls {
		if !failed[c.ID] {
			continue
		}
		switch r := s.resultOf(c); {
		case r == nil:
		case strings.EqualFold(c.Name, "read") || strings.EqualFold(c.Name, "read_file") || strings.HasPrefix(r.Content.String(), "["):
			byStep = append(byStep, c)
		default:
			byText = append(byText, c)
		}
	}
	if len(byStep) == 0 {
		if len(byText) == 0 {
			return nil
		}
		byStep, byText = byText[:1], byText[1:]
	}
	s.name(byStep[0])
	for _, c := range byText {
		if r := s.resultOf(c); !r.Content.Text().HasPrefix(errorPrefix) {
			r.Content = trace.JoinText(" ", trace.NewText(errorPrefix), r.Content.Text()).JSON()
		}
	}
	for _, c := range byStep[1:] {
		added = append(added, s.moveOut(c))
	}
	return added
}

func (s *step) resultOf(c *call) *result {
	if i := slices.IndexFunc(s.results(), func(r *result) bool { return r.CallID == c.ID }); i >= 0 {
		return s.results()[i]
	}
	return nil
}

// name marks one call as failed.
func (s *step) name(c *call) {
	if len(s.results()) == 1 && s.Extra[keyNamed].IsZero() {
		set(&s.Extra, keySole, true)
		return
	}
	named := jsonl.As[namedFailure](s.Extra[keyNamed])
	if named.Raw.CallID != c.ID && named.Raw.CallID != "" {
		named = namedFailure{}
	}
	named.IsError, named.Raw.CallID = true, c.ID
	set(&s.Extra, keyNamed, named)
}

func (s *step) moveOut(c *call) *step {
	r := s.resultOf(c)
	s.Calls = slices.DeleteFunc(s.Calls, func(other *call) bool { return other == c })
	s.Observation.Results = slices.DeleteFunc(s.Observation.Results, func(other *result) bool { return other == r })
	own := &step{Source: s.Source, Timestamp: s.Timestamp, Calls: []*call{c}, Observation: &observation{Results: []*result{r}}}
	set(&own.Rest, "message", "")
	set(&own.Rest, "llm_call_count", 0)
	if copied := s.Rest["is_copied_context"]; !copied.IsZero() {
		own.Rest["is_copied_context"] = copied
	}
	set(&own.Extra, "invocation", c.Extra["invocation"])
	own.name(c)
	return own
}
