package codex

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/tracectl/tracectl/internal/diag"
	"github.com/tracectl/tracectl/internal/enrich"
	"github.com/tracectl/tracectl/internal/source"
	"github.com/tracectl/tracectl/trace"
)

// family reads a thread's subagents, and theirs.
type family struct {
	env   *source.Env
	store *store
	// reading holds every thread that has been met, and is true for those whose children are being read.
	reading map[string]bool
}

func load(ctx context.Context, env *source.Env, root rollout) (*enrich.Side, error) {
	f := &family{env: env, store: storeOf(env, root.file), reading: map[string]bool{}}
	files := []rollout{root}
	if !root.revision.IsZero() {
		earlier := slices.DeleteFunc(f.store.files(ctx, env, root.id), func(other rollout) bool { return !other.revision.Before(root.revision) })
		files = append(earlier, root)
	}
	t, err := f.read(ctx, files)
	if err != nil {
		return nil, err
	}
	side := &enrich.Side{Run: t.run}
	side.Refine = func(transcripts []*enrich.Side) { t.prepareJoin(side, transcripts) }
	return side, nil
}

func (f *family) read(ctx context.Context, files []rollout) (*thread, error) {
	t, err := readThread(ctx, f.env, files)
	if err != nil || t.run.ID == "" {
		return t, err
	}
	f.reading[t.run.ID] = true
	defer func() { f.reading[t.run.ID] = false }()

	spawned, givers := t.delegations()
	for _, id := range spawned {
		f.attach(ctx, t, id, givers[id])
	}
	for _, id := range f.store.children(ctx, f.env, t.run.ID, t.now) {
		if !slices.Contains(spawned, id) {
			f.attach(ctx, t, id, givers[id])
		}
	}
	return t, ctx.Err()
}

// delegations returns the threads that this one started, and the calls that gave each thread a task.
func (t *thread) delegations() (spawned []string, givers map[string][]*call) {
	givers = map[string][]*call{}
	for _, c := range t.calls.all {
		if c.agent == "" || c.Failed {
			continue
		}
		switch c.Name {
		case toolSpawn:
			spawned = append(spawned, c.agent)
			fallthrough
		case "followup_task", "assign_task", "send_input":
			givers[c.agent] = append(givers[c.agent], c)
		}
	}
	return spawned, givers
}

// attach reads a child. One that cannot be read is reported, and costs its parent nothing.
func (f *family) attach(ctx context.Context, parent *thread, id string, givers []*call) {
	at := parent.file.At(0)
	if isAncestor, met := f.reading[id]; met {
		if isAncestor {
			f.env.Log.Add(diag.LinkLoop, at, "the subagent %s is its own ancestor", id)
		}
		return
	}
	files := f.store.files(ctx, f.env, id)
	if len(files) == 0 {
		f.env.Log.Add(diag.MissingFile, at, "the rollout of the subagent %s is neither beside this file nor in its sessions folder", id)
		return
	}
	child, err := f.read(ctx, files)
	if err != nil {
		f.env.Log.Add(diag.MissingFile, at, "the rollout of the subagent %s cannot be read: %v", id, err)
		return
	}
	for _, next := range child.tasks(givers) {
		switch {
		case len(next.run.Steps) == 0:
		case next.giver == nil:
			parent.run.Children = append(parent.run.Children, next.run)
		default:
			next.giver.Children = append(next.giver.Children, next.run)
		}
	}
}

// task is the part of a subagent's thread that one call asked for.
type task struct {
	run   *trace.Run
	giver *call
}

// tasks cuts a subagent's thread at each prompt that a further call of its
// parent gave it. Any other turn stays with the task before it.
func (t *thread) tasks(givers []*call) []task {
	const clockSlack = time.Second
	steps := t.run.Steps
	t.run.Steps = nil
	tasks := []task{{run: t.run}}
	if len(givers) > 0 && givers[0].Name == toolSpawn {
		tasks[0].giver, givers = givers[0], givers[1:]
	}
	turnsBefore, prompted := 0, false
	for i, step := range steps {
		current := t.turns.all[step.Turn-1]
		if current.prompt != nil && (i == 0 || step.Turn != steps[i-1].Turn+turnsBefore) {
			if prompted && len(givers) > 0 && givers[0].Interval.Start.Before(current.prompt.Interval.Start.Add(clockSlack)) {
				next := &trace.Run{
					ID: t.run.ID + "-task-" + strconv.Itoa(len(tasks)+1), SessionID: t.run.SessionID,
					Agent: t.run.Agent, Cwd: t.run.Cwd, SystemPrompt: t.run.SystemPrompt, Tools: t.run.Tools,
				}
				tasks, givers, turnsBefore = append(tasks, task{next, givers[0]}), givers[1:], step.Turn-1
				// The thread's total is no longer that of any one run.
				t.run.Reported = trace.Spend{}
			}
			prompted = true
		}
		run := tasks[len(tasks)-1].run
		step.Turn -= turnsBefore
		run.Steps = append(run.Steps, step)
		current.report(run)
	}
	return tasks
}
