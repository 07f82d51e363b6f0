package semconv

import (
	"github.com/tracectl/tracectl/internal/jsonl"
	"github.com/tracectl/tracectl/internal/spans"
	"github.com/tracectl/tracectl/trace"
)

// FinishReason says why a model span ended: "stop", "tool_call", "length",
// "content_filter" or "error".
func FinishReason(span *spans.Span) string { return finishReason(span) }

// Messages reads what a format holds outside attributes: a list of messages or
// the body of a request or response, as any provider shapes them. Any other
// value is the text of one message with the given role.
func Messages(value trace.JSON, role spans.Role) []spans.Message {
	const key = "body"
	return allMessages(bodyMessages(Attributes{key: StringValue(value.Text().String())}, role, key))
}

// Reply makes one reply of the messages that a model returned.
func Reply(messages []spans.Message) spans.Message { return joined(messages) }

// Arguments unwraps a call's arguments if they are an object encoded in a string.
func Arguments(value trace.JSON) trace.JSON { return arguments(value) }

// Message reads one message, which gives several if it holds tool results.
func Message(value trace.JSON) []spans.Message { return jsonl.As[inMessage](value).messages() }
