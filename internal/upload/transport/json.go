package transport

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// JSON is [Client.Do] with in, if not nil, encoded as the body, and the reply decoded into out, if not nil.
func (c *Client) JSON(ctx context.Context, request Request, in, out any) (err error) {
	if in != nil {
		if request.Body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	if request.Body != nil {
		if request.Header = request.Header.Clone(); request.Header == nil {
			request.Header = http.Header{}
		}
		request.Header.Set("Content-Type", "application/json")
	}
	reply, err := c.Do(ctx, request)
	if err != nil || out == nil || c.DryRun() && request.Assumed == "" {
		return err
	}
	if json.Unmarshal(reply.Body, out) != nil {
		address, _, _ := strings.Cut(request.URL, "?")
		return fmt.Errorf("%s %s: the reply is not the JSON that was expected; check the address. It begins %q", request.Method, address, c.Quote(string(reply.Body)))
	}
	return nil
}

// shownRequest is a line of a dry run.
type shownRequest struct {
	Version int               `json:"version"`
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	// Bytes is the size of the body before compression.
	Bytes int             `json:"bytes"`
	Body  json.RawMessage `json:"body,omitempty"`
}

func (c *Client) show(request Request, target *url.URL) error {
	shown := shownRequest{1, request.Method, withoutQuery(target), map[string]string{}, len(request.Body), request.Body}
	if target.RawQuery != "" {
		shown.URL += "?" + hidden
	}
	for name, values := range c.publicHeader(request) {
		shown.Headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	for name := range c.keys {
		shown.Headers[strings.ToLower(name)] = hidden
	}
	if request.Preview != nil {
		shown.Body = request.Preview()
	}
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(shown); err != nil {
		return err
	}
	_, err := fmt.Fprint(c.options.DryRun, c.hideLong(line.String()))
	return err
}

// hideLong hides the keys that a trace itself holds, which --no-redact lets through.
// A short value could be a part of the JSON around it.
func (c *Client) hideLong(line string) string {
	for _, secret := range c.secrets {
		if len(secret) >= 8 && !strings.ContainsAny(secret, `"\`) {
			line = strings.ReplaceAll(line, secret, hidden)
		}
	}
	return line
}
