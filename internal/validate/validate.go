// Package validate checks trace files against the rules of their format, and
// against what a destination accepts.
package validate

import (
	"context"
	"errors"
	"fmt"

	"github.com/tracectl/tracectl/internal/diag"
	"github.com/tracectl/tracectl/internal/discover"
	"github.com/tracectl/tracectl/internal/source"
	"github.com/tracectl/tracectl/trace"
)

// Destination is a program that reads ATIF. The zero value stands for the specification.
type Destination string

// The destinations whose rules are known.
const (
	Specification Destination = ""
	Harbor        Destination = "harbor"
	Intake        Destination = "intake"
	Phoenix       Destination = "phoenix"
)

// Destinations are the values of --for.
var Destinations = []string{string(Harbor), string(Intake), string(Phoenix)}

// Fault is one broken rule.
type Fault struct {
	File string `json:"file"`
	// Line is where the record begins. It is 0 in a binary file.
	Line int `json:"line,omitempty"`
	// Path is the JSON path within the record.
	Path    string `json:"path"`
	Rule    string `json:"rule"`
	Problem string `json:"problem"`
	Fix     string `json:"fix"`
}

// String formats the fault as "file:line: path: problem; fix [rule]".
func (f Fault) String() string {
	return fmt.Sprintf("%s: %s: %s; %s [%s]", diag.Pos{File: f.File, Line: f.Line}, f.Path, f.Problem, f.Fix, f.Rule)
}

// Job returns every fault of what a job stands for. A harness's own files have
// no rules of ours, so their faults are what could not be read of them.
func Job(ctx context.Context, env *source.Env, job discover.Job, to Destination) ([]Fault, error) {
	env = env.Fork()
	var faults []Fault
	var err error
	switch {
	case job.Kind == "atif":
		faults, err = trajectories(ctx, env, job.File, to)
	case job.Format != nil && job.Format.Spans != nil:
		faults, err = spanFile(ctx, env, job)
	default:
		err = job.Each(ctx, env, func(run *trace.Run) error {
			env.Log.Merge(run.Report)
			return nil
		})
	}
	if errors.Is(err, discover.ErrNoRun) && !job.Named {
		return nil, nil
	}
	return append(faults, unreadable(env.Log.Take(), job)...), err
}

// unreadable restates what the reader could not take as it stood.
func unreadable(report *trace.Report, job discover.Job) []Fault {
	var faults []Fault
	for _, found := range report.Diagnostics {
		// We skip noise in a trace file, but the programs that it is meant for do not.
		if found.Severity != trace.Fault && (found.Code != string(diag.Noise) || job.Format == nil) {
			continue
		}
		fault := Fault{File: found.File, Line: found.Line, Path: "$", Rule: found.Code, Problem: found.Message, Fix: "mend or remove the record"}
		if found.Count > 1 {
			fault.Problem += fmt.Sprintf(" (%d times)", found.Count)
		}
		if fault.File == "" {
			fault.File = job.Name
		}
		faults = append(faults, fault)
	}
	return faults
}
