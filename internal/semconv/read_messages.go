package semconv

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/tracectl/tracectl/internal/jsonl"
	"github.com/tracectl/tracectl/internal/spans"
	"github.com/tracectl/tracectl/trace"
)

// inMessage is a message as any convention or provider shapes it. Their keys
// do not clash, so one type reads them all.
type inMessage struct {
	Role    string                 `json:"role"`
	Parts   []inPart               `json:"parts"`
	Content jsonl.TextOr[[]inPart] `json:"content"`
	Calls   []inPart               `json:"tool_calls"`
	CallID  string                 `json:"tool_call_id"`
}

// anyValue is usually text.
type anyValue = jsonl.TextOr[trace.JSON]

func textOf(value anyValue) trace.Text { return cmp.Or(value.Text, value.Value.Text()) }

type inPart struct {
	// GenAI. pydantic-ai says result for response.
	Type           string     `json:"type"`
	Content        anyValue   `json:"content"`
	ID             string     `json:"id"`
	Name           string     `json:"name"`
	Arguments      trace.JSON `json:"arguments"`
	Response       anyValue   `json:"response"`
	Result         anyValue   `json:"result"`
	MimeType       string     `json:"mime_type"`
	URI            string     `json:"uri"`
	FileID         string     `json:"file_id"`
	ServerCall     trace.JSON `json:"server_tool_call"`
	ServerResponse anyValue   `json:"server_tool_call_response"`

	// OpenAI and Anthropic.
	Text      trace.Text `json:"text"`
	Thinking  trace.Text `json:"thinking"`
	Function  *inPart    `json:"function"`
	Input     trace.JSON `json:"input"`
	ToolUseID string     `json:"tool_use_id"`
	ImageURL  struct {
		URL string `json:"url"`
	} `json:"image_url"`

	// The Vercel AI SDK.
	ToolCallID string     `json:"toolCallId"`
	ToolName   string     `json:"toolName"`
	Args       trace.JSON `json:"args"`
	Output     anyValue   `json:"output"`

	// Gemini.
	Thought          bool    `json:"thought"`
	FunctionCall     *inPart `json:"function_call"`
	FunctionResponse *inPart `json:"function_response"`
}

func allMessages(found []inMessage) []spans.Message {
	messages := make([]spans.Message, 0, len(found))
	for _, message := range found {
		messages = append(messages, message.messages()...)
	}
	return messages
}

// messages gives a message for each tool result, and one for all else.
func (m inMessage) messages() []spans.Message {
	var results []spans.Message
	rest := spans.Message{Role: roleOf(m.Role), CallID: m.CallID}
	texts, thoughts := []trace.Text{m.Content.Text}, []trace.Text(nil)
	for _, part := range append(m.Parts[:len(m.Parts):len(m.Parts)], m.Content.Value...) {
		switch part.kind() {
		case "tool_call":
			rest.Calls = append(rest.Calls, part.call())
		case "tool_call_response":
			results = append(results, part.result())
		case "reasoning":
			thoughts = append(thoughts, cmp.Or(part.Text, part.Thinking, textOf(part.Content)))
		case "media":
			rest.Media = append(rest.Media, part.media())
		default:
			texts = append(texts, cmp.Or(part.Text, textOf(part.Content)))
		}
	}
	for _, call := range m.Calls {
		rest.Calls = append(rest.Calls, call.call())
	}
	rest.Text, rest.Reasoning = trace.JoinText("\n", texts...), trace.JoinText("\n", thoughts...)
	if len(results) == 0 || !rest.Text.IsZero() || len(rest.Calls) > 0 {
		return append(results, rest)
	}
	results[len(results)-1].Media = rest.Media
	return results
}

func roleOf(role string) spans.Role {
	switch strings.ToLower(role) {
	case "system", "developer":
		return spans.System
	case "assistant", "model", "ai", "":
		return spans.Assistant
	case "tool", "function":
		return spans.Tool
	}
	return spans.User
}

// kind sorts a part under the GenAI type that is nearest.
func (p *inPart) kind() string {
	switch p.Type {
	case "tool_call", "tool-call", "tool_use", "function", "server_tool_call":
		return "tool_call"
	case "tool_call_response", "tool-result", "tool_result", "server_tool_call_response":
		return "tool_call_response"
	case "reasoning", "thinking":
		return "reasoning"
	case "blob", "uri", "file", "image", "image_url":
		return "media"
	}
	switch {
	case p.FunctionCall != nil:
		return "tool_call"
	case p.FunctionResponse != nil:
		return "tool_call_response"
	case p.Thought:
		return "reasoning"
	}
	return "text"
}

func (p *inPart) call() spans.ToolCall {
	inner := cmp.Or(p.Function, p.FunctionCall, p)
	return spans.ToolCall{
		ID:        cmp.Or(p.ID, p.ToolCallID, inner.ID),
		Name:      cmp.Or(inner.Name, p.ToolName),
		Arguments: arguments(cmp.Or(inner.Arguments, inner.Args, inner.Input, inner.ServerCall)),
	}
}

// arguments unwraps an object that was encoded in a string.
func arguments(value trace.JSON) trace.JSON {
	if strings.HasPrefix(value.String(), `"`) {
		if parsed, err := trace.ParseJSON([]byte(value.Text().String())); err == nil && parsed.IsObject() {
			return parsed
		}
	}
	return value
}

func (p *inPart) result() spans.Message {
	inner := cmp.Or(p.FunctionResponse, p)
	text := textOf(cmp.Or(inner.Response, inner.Result, inner.Output, inner.ServerResponse, inner.Content))
	type typed struct {
		Value anyValue `json:"value"`
	}
	// The Vercel AI SDK wraps a result with its type.
	text = cmp.Or(textOf(jsonl.As[typed](inner.Output.Value).Value), text)
	return spans.Message{Role: spans.Tool, CallID: cmp.Or(inner.ID, p.ToolCallID, p.ToolUseID), Content: trace.Content{Text: text}}
}

func (p *inPart) media() trace.Media {
	media, encoded := trace.Media{Type: p.MimeType, URL: cmp.Or(p.URI, p.ImageURL.URL, p.FileID)}, p.Content.Text.String()
	if header, data, ok := strings.Cut(media.URL, ";base64,"); ok && strings.HasPrefix(header, "data:") && p.Type != "uri" && encoded == "" {
		media, encoded = trace.Media{Type: strings.TrimPrefix(header, "data:")}, data
	}
	if data, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(data) > 0 {
		media.Data = data
	}
	return media
}

// joined makes one reply of messages, since some producers write one for each block.
func joined(messages []spans.Message) spans.Message {
	all := spans.Message{Role: spans.Assistant}
	var texts, thoughts []trace.Text
	for _, message := range messages {
		if message.Role == spans.Tool {
			continue
		}
		texts, thoughts = append(texts, message.Text), append(thoughts, message.Reasoning)
		all.Media, all.Calls = append(all.Media, message.Media...), append(all.Calls, message.Calls...)
	}
	all.Text, all.Reasoning = trace.JoinText("\n", texts...), trace.JoinText("\n", thoughts...)
	return all
}
