package trace

import "iter"

// Tree yields the run and then all its subagents, depth first.
func (r *Run) Tree() iter.Seq[*Run] {
	return func(yield func(*Run) bool) { r.walk(yield) }
}

func (r *Run) walk(yield func(*Run) bool) bool {
	if !yield(r) {
		return false
	}
	for child := range r.Subagents() {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// Subagents yields the run's direct subagents: those of its calls, in order,
// and then those that no call started.
func (r *Run) Subagents() iter.Seq[*Run] {
	return func(yield func(*Run) bool) {
		for _, call := range r.Calls() {
			for _, child := range call.Children {
				if !yield(child) {
					return
				}
			}
		}
		for _, child := range r.Children {
			if !yield(child) {
				return
			}
		}
	}
}

// Calls yields the run's own calls with their steps. Nested calls follow the
// call that made them.
func (r *Run) Calls() iter.Seq2[*Step, *Call] {
	return func(yield func(*Step, *Call) bool) {
		for _, step := range r.Steps {
			if step.Request != nil && !walkCalls(step, step.Request.Calls, yield) {
				return
			}
		}
	}
}

func walkCalls(step *Step, calls []*Call, yield func(*Step, *Call) bool) bool {
	for _, call := range calls {
		if !yield(step, call) || !walkCalls(step, call.Nested, yield) {
			return false
		}
	}
	return true
}
