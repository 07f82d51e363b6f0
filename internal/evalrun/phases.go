package evalrun

import (
	"cmp"
	"time"

	"github.com/tracectl/tracectl/trace"
)

// Clock is what a runner noted around an agent's work. Any time may be zero.
type Clock struct {
	// Began is the start of the whole trial, and Started that of the agent's process.
	Began, Started time.Time
	// Prompted is when the agent got its prompt. If zero, the trace is asked.
	Prompted time.Time
	Exited   time.Time
}

// SetPhases fills in the setup, task and teardown of a run's eval context. The
// task runs from the prompt to the last event, and in a run without times is the
// life of the process.
func SetPhases(run *trace.Run, clock Clock) {
	eval := run.Eval
	began, started := cmp.Or(clock.Began, clock.Started), cmp.Or(clock.Started, clock.Began)
	events := run.Extent()
	prompted := cmp.Or(clock.Prompted, events.Start, started)
	if first := firstEvent(run); !first.IsZero() && prompted.After(first) {
		prompted = first
	}
	// The runner's clock and the sandbox's may differ, and no phase may run backwards.
	prompted = later(prompted, started)

	eval.Task = trace.Interval{Start: prompted, End: cmp.Or(events.End, clock.Exited)}
	if !eval.Task.End.IsZero() {
		eval.Task.End = later(eval.Task.End, prompted)
	}
	if !began.IsZero() && (!events.Start.IsZero() || !clock.Prompted.IsZero() || prompted.After(began)) {
		eval.Setup = trace.Interval{Start: began, End: later(prompted, began)}
	}
	if !clock.Exited.IsZero() && !events.End.IsZero() {
		eval.Teardown = trace.Interval{Start: eval.Task.End, End: later(clock.Exited, eval.Task.End)}
	}
}

// firstEvent is the earliest time of the model's own work.
func firstEvent(run *trace.Run) time.Time {
	var work trace.Interval
	for _, step := range run.Steps {
		if step.Request != nil && !step.Copied {
			work = work.Union(step.Interval)
			for _, call := range step.Request.Calls {
				work = work.Union(call.Interval)
			}
		}
	}
	return work.Start
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// markInferred marks every phase that is known.
func markInferred(eval *trace.Eval) {
	for _, phase := range []*trace.Interval{&eval.Setup, &eval.Task, &eval.Teardown, &eval.Scoring} {
		phase.Inferred = !phase.Start.IsZero() || !phase.End.IsZero()
	}
}
