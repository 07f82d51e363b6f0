// Package selection chooses runs by their time, harness, folder and outcome.
package selection

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tracectl/tracectl/trace"
)

// Filter holds conditions that a run must all meet. The zero value keeps any run.
type Filter struct {
	// Window keeps a run that has a step in it.
	Window Window
	// Agents keeps the runs of a harness that goes by one of these names.
	Agents []string
	// Cwd keeps runs in this folder or below it.
	Cwd string
	// Outcomes keeps runs that ended in one of these ways.
	Outcomes []string
}

// Outcomes are the values of --outcome.
var Outcomes = []string{string(trace.Completed), string(trace.Failed), string(trace.Interrupted), trace.Outcome("").String()}

// NewFilter checks the outcomes, and makes a relative cwd absolute.
func NewFilter(window Window, cwd string, outcomes []string) (Filter, error) {
	for _, outcome := range outcomes {
		if !slices.Contains(Outcomes, outcome) {
			return Filter{}, fmt.Errorf("--outcome: %q is not an outcome; use %s", outcome, strings.Join(Outcomes, ", "))
		}
	}
	// The run may come from another system, so either kind of root counts.
	if rooted := strings.HasPrefix(cwd, "/") || strings.Index(cwd, ":") == 1; cwd != "" && !rooted {
		var err error
		if cwd, err = filepath.Abs(cwd); err != nil {
			return Filter{}, fmt.Errorf("--cwd: %w", err)
		}
	}
	return Filter{Window: window, Cwd: cwd, Outcomes: outcomes}, nil
}

// IsZero reports whether the filter keeps any run.
func (f Filter) IsZero() bool {
	return f.Window.IsOpen() && len(f.Agents) == 0 && f.Cwd == "" && len(f.Outcomes) == 0
}

// Keep reports whether a run meets the conditions.
func (f Filter) Keep(run *trace.Run) bool {
	return (len(f.Agents) == 0 || slices.Contains(f.Agents, run.Agent.Name)) &&
		(len(f.Outcomes) == 0 || slices.Contains(f.Outcomes, run.Outcome.String())) &&
		(f.Cwd == "" || run.Cwd != "" && strings.HasPrefix(asFolder(run.Cwd), asFolder(f.Cwd))) &&
		(f.Window.IsOpen() || activeIn(f.Window, run))
}

func asFolder(name string) string {
	return strings.TrimRight(path.Clean(strings.ReplaceAll(name, `\`, "/")), "/") + "/"
}

func activeIn(window Window, root *trace.Run) bool {
	for run := range root.Tree() {
		for _, step := range run.Steps {
			if !step.Copied && (window.Holds(step.Interval.Start) || window.Holds(step.Interval.End)) {
				return true
			}
		}
	}
	return root.Extent().Start.IsZero() && window.Holds(Extent(root).Start)
}

// Extent is that of the run's own events. For a trial that has none it is the
// task, or all the phases if the task never began.
func Extent(run *trace.Run) trace.Interval {
	extent := run.Extent()
	switch eval := run.Eval; {
	case eval == nil || !extent.Start.IsZero():
		return extent
	case !eval.Task.Start.IsZero():
		return eval.Task
	default:
		return eval.Setup.Union(eval.Task).Union(eval.Teardown).Union(eval.Scoring)
	}
}
