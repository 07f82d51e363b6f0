package spans

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tracectl/tracectl/internal/jsonl"
	"github.com/tracectl/tracectl/trace"
)

// groups holds the spans above rollouts: generate > group.
type groups struct {
	byID  map[string]*group
	order []*group
}

// group is a span that stretches over the rollouts below it.
type group struct {
	span     *Span
	parent   *group
	covered  extent
	rollouts int
	scores   map[string]mean
}

type mean struct {
	sum   float64
	count int
}

// of returns a rollout's group. Its ids come from names alone, so rollouts that
// are written to different files or sent at different times still meet.
func (g *groups) of(run *trace.Run, traceID, parent string) *group {
	eval := run.Eval
	traceID = cmp.Or(traceID, hashID(traceIDSize, "experiment", eval.Experiment, eval.Dataset, run.Agent.Model))
	experiment := g.find(Experiment, traceID, parent, eval.Experiment, eval.Dataset, run.Agent.Model)
	experiment.span.Name = "generate"
	experiment.span.Facts.Eval = &EvalFacts{Experiment: eval.Experiment, Dataset: eval.Dataset}

	name := cmp.Or(eval.Group, eval.Case, run.ID)
	found := g.find(Group, traceID, experiment.span.ID, name)
	found.parent, found.span.Name = experiment, "group"
	found.span.Facts.Eval = &EvalFacts{Experiment: eval.Experiment, Dataset: eval.Dataset, Case: eval.Case, Group: name}
	return found
}

func (g *groups) find(kind Kind, traceID, parent string, names ...string) *group {
	id := hashID(spanIDSize, append([]string{traceID, parent, string(kind)}, names...)...)
	if found, ok := g.byID[id]; ok {
		return found
	}
	if g.byID == nil {
		g.byID = map[string]*group{}
	}
	span := &Span{TraceID: traceID, ID: id, Parent: parent, Session: traceID, Kind: kind, Facts: Facts{Kind: kind}}
	made := &group{span: span, scores: map[string]mean{}}
	g.byID[id], g.order = made, append(g.order, made)
	return made
}

func (g *group) include(covered extent, scores []trace.Score) {
	for ; g != nil; g = g.parent {
		g.covered.merge(covered)
		g.rollouts++
		for _, score := range scores {
			if sofar := g.scores[score.Name]; score.Value.Known {
				g.scores[score.Name] = mean{sofar.sum + score.Value.Value, sofar.count + 1}
			}
		}
	}
}

func (g *groups) finish() []*Span {
	type size struct {
		Rollouts int `json:"rollouts"`
	}
	return each(g.order, func(shared *group) *Span {
		span := shared.span
		shared.covered.cover(span, placeholderStart)
		span.Output.JSON = jsonl.From(size{shared.rollouts})
		span.Scores = each(slices.Sorted(maps.Keys(shared.scores)), func(name string) trace.Score {
			scored := shared.scores[name]
			return trace.Score{Name: "avg_" + name, Value: trace.Some(scored.sum / float64(scored.count))}
		})
		return span
	})
}
