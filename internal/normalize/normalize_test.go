package normalize_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tracectl/tracectl/internal/normalize"
	"github.com/tracectl/tracectl/trace"
)

func request(callIDs ...string) *trace.Step {
	step := &trace.Step{Kind: trace.StepRequest, Request: new(trace.Request)}
	for _, id := range callIDs {
		step.Request.Calls = append(step.Request.Calls, &trace.Call{ID: id})
	}
	return step
}

func callIDs(run *trace.Run) (ids []string) {
	for _, call := range run.Calls() {
		ids = append(ids, call.ID)
	}
	return ids
}

func TestIDsAreUniqueAndStay(t *testing.T) {
	run := &trace.Run{SessionID: "s", Steps: []*trace.Step{request("a", "a", "a-2", ""), request("a", "call-1")}}
	want := []string{"a", "a-2", "a-2-2", "call-1", "a-3", "call-1-2"}
	for range 2 {
		normalize.Run(run)
		if got := callIDs(run); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
	if err := run.Validate(); err != nil || run.ID != "s" {
		t.Errorf("id %q: %v", run.ID, err)
	}
}

func TestRunWithoutIDIsNamedByContent(t *testing.T) {
	name := func(start time.Time, steps ...*trace.Step) string {
		steps[0].Interval.Start = start
		run := &trace.Run{Steps: steps}
		normalize.Run(run)
		return run.ID
	}
	start := time.Unix(1e9, 0)
	if name(start, request("a")) != name(start, request("a"), request("b")) {
		t.Error("the id changed when the run grew")
	}
	if name(time.Time{}, request("a"), request("b")) == name(time.Time{}, request("a"), request("c")) {
		t.Error("different runs share an id")
	}
}

func TestImpossibleValuesGo(t *testing.T) {
	backwards, copied := request("a"), request()
	backwards.Interval = trace.Interval{Start: time.Unix(20, 0), End: time.Unix(10, 0)}
	backwards.Request.Usage.Input, backwards.Request.Cost = trace.Some[int64](-1), trace.Some(math.NaN())
	copied.Copied, copied.Request.Usage.Input = true, trace.Some[int64](5)
	copied.Interval.Start = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	run := &trace.Run{ID: "r", Steps: []*trace.Step{backwards, copied}}
	backwards.Request.Calls[0].Children = []*trace.Run{run}

	normalize.Run(run)
	if err := run.Validate(); err != nil {
		t.Fatal(err)
	}
	if run.TreeSpend() != (trace.Spend{}) || !backwards.Interval.Inferred || !copied.Interval.Start.IsZero() {
		t.Errorf("spend %v, intervals %v and %v", run.TreeSpend(), backwards.Interval, copied.Interval)
	}
}
