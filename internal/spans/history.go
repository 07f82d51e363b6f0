package spans

import (
	"slices"

	"github.com/tracectl/tracectl/trace"
)

// history gathers the input of a run's next request.
type history struct {
	full     bool
	system   []Message
	messages []Message
	// kept is how many messages precede a stretch of abandoned steps, or -1.
	kept int
}

func newHistory(systemPrompt trace.Text, full bool) history {
	h := history{full: full, kept: -1}
	if !systemPrompt.IsZero() {
		h.system = []Message{{Role: System, Content: trace.Content{Text: systemPrompt}}}
	}
	h.messages = slices.Clip(h.system)
	return h
}

// enter drops what a rewind withdrew, once the steps are past it.
func (h *history) enter(step *trace.Step) {
	switch {
	case step.Abandoned && h.kept < 0:
		h.kept = len(h.messages)
	case !step.Abandoned && h.kept >= 0:
		h.messages, h.kept = slices.Clip(h.messages[:min(h.kept, len(h.messages))]), -1
	}
}

func (h *history) add(message Message) { h.messages = append(h.messages, message) }

// take returns a request's input and says which kind it is. Full inputs are
// prefixes of one array, so that memory stays linear.
func (h *history) take(reply Message) ([]Message, string) {
	input := slices.Clip(h.messages)
	if h.full {
		h.add(reply)
		return input, HistoryFull
	}
	h.messages, h.kept = nil, min(h.kept, 0)
	return input, HistoryAdded
}

// replace puts a compaction's summary in place of the context.
func (h *history) replace(summary trace.Content) {
	if h.full {
		h.messages, h.kept = slices.Clip(h.system), min(h.kept, len(h.system))
	}
	if !summary.IsZero() {
		h.add(Message{Role: System, Content: summary})
	}
}
