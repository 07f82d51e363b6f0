package spans

import (
	"slices"
	"time"

	"github.com/tracectl/tracectl/trace"
)

// placeholderStart starts a run that has no times, when the user gave none.
var placeholderStart = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// Timed reports whether a run has any time of its own. The spans of one that
// has none start at the StartTime option, or else at a fixed instant.
func Timed(run *trace.Run) bool { return !firstTime(run).IsZero() }

// firstTime is when the agent began, as nearly as the run says.
func firstTime(run *trace.Run) time.Time {
	first := run.Extent().Start
	if eval := run.Eval; eval != nil {
		first = firstSet(first, eval.Task.Start, eval.Setup.End, eval.Setup.Start, eval.Task.End,
			eval.Teardown.Start, eval.Teardown.End, eval.Scoring.Start, eval.Scoring.End)
	}
	return first
}

// firstOwnTime is like firstTime, but looks neither far nor into subagents.
func firstOwnTime(run *trace.Run) time.Time {
	for _, step := range run.Steps {
		if first := firstSet(step.Interval.Start, step.Interval.End); !first.IsZero() && !step.Copied {
			return first
		}
	}
	return time.Time{}
}

func firstSet(times ...time.Time) time.Time {
	for _, t := range times {
		if !t.IsZero() {
			return t
		}
	}
	return time.Time{}
}

// clockMemory is how many events a clock remembers. All but one are needed
// only while background calls outlast the requests that follow them.
const clockMemory = 64

// clock holds the latest events of one agent, in order. It is never empty.
type clock []time.Time

func (c *clock) note(t time.Time) {
	if at, seen := slices.BinarySearchFunc(*c, t, time.Time.Compare); !seen && !t.IsZero() {
		*c = slices.Insert(*c, at, t)
		*c = (*c)[max(0, len(*c)-clockMemory):]
	}
}

// latest returns the last event that is not after limit, or else limit. A zero
// limit is none.
func (c *clock) latest(limit time.Time) time.Time {
	for _, t := range slices.Backward(*c) {
		if limit.IsZero() || !t.After(limit) {
			return t
		}
	}
	return limit
}

// place gives a span the recorded interval, with a missing start at fallback
// and a missing end at the start.
func (s *Span) place(recorded trace.Interval, fallback time.Time) {
	s.Start = firstSet(recorded.Start, fallback)
	s.End = firstSet(recorded.End, s.Start)
	if s.Start.After(s.End) {
		s.Start = s.End
	}
	s.Facts.TimeInferred = recorded.Inferred
	if recorded.Start.IsZero() || recorded.End.IsZero() {
		s.Facts.TimeInferred, s.Facts.Recorded = true, new(Times(recorded))
	}
}

// interval is the inverse of place.
func (s *Span) interval() trace.Interval {
	interval := trace.Interval{Start: s.Start, End: s.End, Inferred: s.Facts.TimeInferred}
	if s.Facts.Recorded != nil {
		interval = trace.Interval(*s.Facts.Recorded)
	}
	if interval.Duration().Value < 0 {
		interval.End = time.Time{}
	}
	return interval
}

// extent gathers the times of what a span must cover.
type extent struct {
	all, recorded trace.Interval
}

func (e *extent) add(interval trace.Interval) {
	e.all = e.all.Union(interval)
	if !interval.Inferred {
		e.recorded = e.recorded.Union(interval)
	}
}

func (e *extent) addSpan(s *Span) {
	e.add(trace.Interval{Start: s.Start, End: s.End, Inferred: s.Facts.TimeInferred})
	if s.Facts.Recorded != nil && !s.Facts.Copied {
		e.add(trace.Interval(*s.Facts.Recorded))
	}
}

func (e *extent) merge(other extent) {
	e.all, e.recorded = e.all.Union(other.all), e.recorded.Union(other.recorded)
}

// cover stretches a span over the extent, or if that is empty puts it at fallback.
func (e *extent) cover(s *Span, fallback time.Time) {
	s.Start, s.End = firstSet(e.all.Start, fallback), firstSet(e.all.End, fallback)
	s.Facts.TimeInferred = !s.Start.Equal(e.recorded.Start) || !s.End.Equal(e.recorded.End)
}
