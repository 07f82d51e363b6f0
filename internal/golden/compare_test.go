package golden_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tracectl/tracectl/trace"
)

// clockSlack is less than the scripted model's shortest delay, so a request
// that is dated by its first output fails.
const clockSlack = 120 * time.Millisecond

// placed is a request step, and where it is.
type placed struct {
	*trace.Step
	run   *trace.Run
	index int
}

// comparison lists how a run differs from what was served.
type comparison struct {
	root *trace.Run
	// byInput finds a step by its prompt tokens, which differ for every request.
	byInput map[int64]placed
	latest  map[*trace.Run]int
	faults  []string
}

func (c *comparison) addf(format string, args ...any) {
	c.faults = append(c.faults, fmt.Sprintf(format, args...))
}

func compare(root *trace.Run, want expectation) []string {
	c := &comparison{root: root, byInput: map[int64]placed{}, latest: map[*trace.Run]int{}}
	c.prompts(want.Prompts)
	for run := range root.Tree() {
		for i, step := range run.Steps {
			if step.Request == nil || !step.Request.Usage.Input.Known {
				continue
			}
			input := step.Request.Usage.Input.Value
			if _, twice := c.byInput[input]; twice || !slices.ContainsFunc(want.requests, func(r servedRequest) bool { return r.Usage.Input == input }) {
				c.addf("step %s has %d prompt tokens, which is no request or one counted twice", step.ID, input)
			}
			c.byInput[input] = placed{step, run, i + 1}
		}
	}
	for i, served := range want.requests {
		step, found := c.byInput[served.Usage.Input]
		switch subject := fmt.Sprintf("request %d (%s)", i+1, served.Agent); {
		case !served.isWhole():
		case !found:
			c.addf("%s: no step has its %d prompt tokens", subject, served.Usage.Input)
		default:
			c.tokens(subject, step.Request.Usage, served)
			if served.isConversation() {
				c.request(subject, step, served)
			}
		}
	}
	return c.faults
}

func (c *comparison) prompts(want []string) {
	var got []string
	for _, step := range c.root.Steps {
		if step.Kind == trace.StepPrompt && !step.Copied {
			got = append(got, step.Message.Text.String())
		}
	}
	if !slices.EqualFunc(got, want, func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }) {
		c.addf("the prompts are %q, want %q", got, want)
	}
}

func (c *comparison) tokens(subject string, got trace.Usage, want servedRequest) {
	for _, count := range []struct {
		name      string
		got, want int64
		onDisk    *int64
	}{
		{"output", got.Output.Value, want.Usage.Output, want.OutputOnDisk},
		{"cache read", got.CacheRead.Value, want.Usage.Cached, nil},
		{"cache write", got.CacheWrite.Value, want.Usage.CacheWrite, nil},
		{"reasoning", got.Reasoning.Value, want.Usage.Reasoning, want.ReasoningOnDisk},
	} {
		if count.got != count.want && (count.onDisk == nil || count.got != *count.onDisk) {
			c.addf("%s: %d %s tokens, want %d", subject, count.got, count.name, count.want)
		}
	}
}

func (c *comparison) request(subject string, got placed, want servedRequest) {
	request := got.Request
	if (got.run == c.root) != (want.Agent == "main") || got.index < c.latest[got.run] {
		c.addf("%s: it is step %d of run %s, which is the wrong run or out of order", subject, got.index, got.run.ID)
	}
	c.latest[got.run] = got.index
	if request.Model != want.Model {
		c.addf("%s: the model is %q, want %q", subject, request.Model, want.Model)
	}
	if squeeze(got.Message.Text.String()) != squeeze(want.Text) || squeeze(request.Reasoning.String()) != squeeze(want.Reasoning) {
		c.addf("%s: it says %q and thinks %q, want %q and %q", subject, got.Message.Text, request.Reasoning, want.Text, want.Reasoning)
	}
	// Older harnesses record no start, and one that is inferred may be off.
	served := time.UnixMilli(want.StartMs)
	if !got.Interval.Duration().Known || got.Interval.End.Before(served) || !got.Interval.Inferred && got.Interval.Start.Sub(served) > clockSlack {
		c.addf("%s: its interval is %v, but it was served from %v", subject, got.Interval, served)
	}
	left := slices.Clone(request.Calls)
	for _, call := range want.Calls {
		at := slices.IndexFunc(left, func(got *trace.Call) bool { return strings.HasPrefix(got.ID, call.ID) })
		if at < 0 {
			c.addf("%s: it lacks the call %s", subject, call.ID)
			continue
		}
		c.call(subject+", call "+call.ID, left[at], call)
		left = slices.Delete(left, at, at+1)
	}
	for _, call := range left {
		c.addf("%s: it has the call %s, which it never made", subject, call.ID)
	}
}

func (c *comparison) call(subject string, got *trace.Call, want servedCall) {
	sent := got.Name + got.Arguments.String()
	if !strings.Contains(got.Name, want.Name) || !strings.Contains(sent, want.Marker) && !strings.Contains(sent, "[REDACTED_SECRET]") {
		c.addf("%s: it is %s, want %s with %s", subject, sent, want.Name, want.Marker)
	}
	if want.Cwd != "" && got.Cwd != want.Cwd {
		c.addf("%s: it ran in %q, want %q", subject, got.Cwd, want.Cwd)
	}
	// A call that was cut off has no result to expect, and its end may be unrecorded.
	if want.ResultContains == "" {
		return
	}
	if got.Result == nil || !strings.Contains(got.Result.Text.String(), want.ResultContains) {
		c.addf("%s: its result lacks %q", subject, want.ResultContains)
	}
	if got.Failed != want.Failed {
		c.addf("%s: failed is %v, want %v", subject, got.Failed, want.Failed)
	}
}
