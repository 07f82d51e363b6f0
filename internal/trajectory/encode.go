package trajectory

import (
	"cmp"
	"io"

	"github.com/tracectl/tracectl/internal/diag"
	"github.com/tracectl/tracectl/internal/jsonl"
	"github.com/tracectl/tracectl/trace"
)

// flushSize is how much is gathered before it is written.
const flushSize = 128 << 10

// Encoder writes runs as compact documents. The zero value is ready.
type Encoder struct {
	// SaveFile stores a medium at a path relative to the document. Without it,
	// a placeholder stands for the medium's bytes.
	SaveFile func(path string, data []byte) error
	// Log gathers what could not be written.
	Log diag.Log

	w       io.Writer
	buffer  []byte
	version string
	saved   map[string]bool
	err     error
}

// Encode writes a run as one line, a step at a time.
func (e *Encoder) Encode(w io.Writer, run *trace.Run) error {
	e.w, e.version, e.err = w, e.versionFor(run), nil
	head := newHeader(run)
	// Intake would make up a session id.
	head.SessionID = cmp.Or(head.SessionID, run.ID)
	e.document(run, head)
	e.buffer = append(e.buffer, '\n')
	e.flush()
	return e.err
}

func (e *Encoder) document(run *trace.Run, head *header) {
	e.buffer = append(e.buffer, `{"schema_version":"`+e.version+`"`...)
	e.members(jsonl.Append(nil, head))
	e.buffer = append(e.buffer, `,"steps":[`...)
	number := 0
	for written := range e.steps(run) {
		if number++; number > 1 {
			e.buffer = append(e.buffer, ',')
		}
		written.ID = number
		if e.buffer = jsonl.Append(e.buffer, written); len(e.buffer) >= flushSize {
			e.flush()
		}
		if e.err != nil {
			return
		}
	}
	e.buffer = append(e.buffer, ']')
	e.subagents(run)
	e.buffer = append(e.buffer, '}')
}

// members adds the members of an encoded object to the one that is open.
func (e *Encoder) members(object []byte) {
	if inner := object[1 : len(object)-1]; len(inner) > 0 {
		e.buffer = append(append(e.buffer, ','), inner...)
	}
}

// subagents embeds the run's subagents and the requests of its compactions.
func (e *Encoder) subagents(run *trace.Run) {
	separator := `,"subagent_trajectories":[`
	embed := func(child *trace.Run, head *header) {
		e.buffer, separator = append(e.buffer, separator...), ","
		e.document(child, head)
	}
	for _, step := range run.Steps {
		switch {
		case step.Request == nil:
		case step.Kind == trace.StepCompaction:
			child := compactionRun(run, step)
			head := newHeader(child)
			head.Extra.Own.Compaction = true
			embed(child, head)
		default:
			for _, call := range (&trace.Run{Steps: []*trace.Step{step}}).Calls() {
				for _, child := range call.Children {
					embed(child, newHeader(child))
				}
			}
		}
	}
	for _, child := range run.Children {
		embed(child, newHeader(child))
	}
	if separator == "," {
		e.buffer = append(e.buffer, ']')
	}
}

// compactionRun makes a run of a compaction's request, because only agent
// steps can have metrics.
func compactionRun(run *trace.Run, compaction *trace.Step) *trace.Run {
	request := *compaction
	request.Kind, request.Foreign = trace.StepRequest, trace.JSON{}
	return &trace.Run{
		ID:        compactionID(run, compaction),
		SessionID: run.SessionID,
		Agent:     trace.Agent{Name: run.Agent.Name, Version: run.Agent.Version, Model: run.Agent.Model},
		Steps:     []*trace.Step{&request},
	}
}

func compactionID(run *trace.Run, compaction *trace.Step) string {
	return run.ID + ":compaction:" + compaction.ID
}

func newHeader(run *trace.Run) *header {
	head := &header{
		SessionID:    run.SessionID,
		TrajectoryID: run.ID,
		Agent: agent{
			Name:    cmp.Or(run.Agent.Name, unnamed),
			Version: cmp.Or(run.Agent.Version, unnamed),
			Model:   run.Agent.Model,
			Tools: convertAll(run.Tools, func(tool trace.Tool) toolDefinition {
				return toolDefinition{Type: "function", Function: function(tool)}
			}),
		},
		FinalMetrics: newFinalMetrics(run),
	}
	head.Extra.Own = &ownRun{ForkedFrom: run.ForkedFrom, Role: run.Agent.Role, Cwd: run.Cwd, Outcome: run.Outcome, Labels: run.Labels}
	if run.Outcome == trace.Failed {
		head.Extra.Error = &runError{Type: string(trace.Failed), Message: run.Error}
	} else {
		head.Extra.Own.Error = run.Error
	}
	head.Extra.setEval(run.Eval)
	return head
}

// newFinalMetrics leaves compactions to their own documents.
func newFinalMetrics(run *trace.Run) finalMetrics {
	own, steps := run.Unattributed, len(run.Steps)
	if !run.SystemPrompt.IsZero() {
		steps++
	}
	for _, step := range run.Steps {
		if step.Kind == trace.StepRequest {
			own = own.Add(step.Request.Spend)
			if hasNested(step.Request.Calls) {
				steps++
			}
		}
	}
	final := finalMetrics{Prompt: own.Usage.Input, Completion: own.Usage.Output, Cached: own.Usage.CacheRead, Cost: own.Cost, Steps: max(steps, 1)}
	final.Extra.Own = ownTotals{newOwnSpend(run.TreeSpend()), newOwnSpend(run.Reported), newOwnSpend(run.Unattributed)}
	return final
}

func (e *Encoder) flush() {
	if e.err == nil {
		_, e.err = e.w.Write(e.buffer)
	}
	e.buffer = e.buffer[:0]
}

func (e *Encoder) fail(err error) { e.err = cmp.Or(e.err, err) }
