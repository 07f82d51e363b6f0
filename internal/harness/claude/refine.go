package claude

import (
	"github.com/tracectl/tracectl/internal/diag"
	"github.com/tracectl/tracectl/internal/enrich"
	"github.com/tracectl/tracectl/trace"
)

// side offers a session for joining. Steps and calls have the same ids on both sides.
func (s *session) side() *enrich.Side {
	return &enrich.Side{Run: s.main.run, Refine: func(sides []*enrich.Side) {
		for _, side := range sides {
			if printed, ok := side.Detail.(*transcript); ok {
				s.markLostRequest(printed)
				s.compareOutput(printed)
			}
		}
	}}
}

// markLostRequest finds the answer that a kill cut. A request is saved when its
// stream ends, so stdout alone has that one, and cannot tell that it is partial.
func (s *session) markLostRequest(printed *transcript) {
	last := printed.main.lastRequest()
	if printed.closing.open && last != nil && last.StopReason == "" && s.requests[last.ID] == nil {
		last.Spend, last.Error = trace.Spend{}, cutStream
	}
}

// compareOutput checks the session's output counts, which stdout lacks, against stdout's results.
func (s *session) compareOutput(printed *transcript) {
	closing := &printed.closing
	covered := printed.main.ownRequests[:closing.requests]
	if len(covered) == 0 || closing.outputCompared {
		return
	}
	var summed trace.Usage
	gap := closing.knownGap(covered)
	for _, shown := range covered {
		saved := s.requests[shown.ID]
		if saved == nil {
			return // The join reports it.
		}
		if saved.StopReason == "" {
			gap = savedEarly
		}
		summed = summed.Add(trace.Usage{Output: saved.usage.counts().Output})
	}
	reported := trace.Usage{Output: closing.usage.Output}
	s.env.Log.Compare(diag.Total{Run: s.main.run.ID, Scope: mainScope, Summed: summed, Reported: reported, KnownGap: gap, At: closing.at})
}
