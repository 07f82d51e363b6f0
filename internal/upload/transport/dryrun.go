package transport

import (
	"bytes"
	"net/url"
	"strings"

	"github.com/tracectl/tracectl/internal/jsonl"
)

// shownRequest is a line of a dry run, up to its last member, the body.
type shownRequest struct {
	Version int               `json:"version"`
	Method  string            `json:"method"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
	// Bytes is the size of the body before compression.
	Bytes int `json:"bytes"`
}

// show writes a request as a line. The body, which may be a whole session, is JSON on one line and is not copied.
func (c *Client) show(request Request, target *url.URL) error {
	shown := shownRequest{1, request.Method, withoutQuery(target), map[string]string{}, len(request.Body)}
	if target.RawQuery != "" {
		shown.URL += "?" + hidden
	}
	for name, values := range c.publicHeader(request) {
		shown.Headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	for name := range c.keys {
		shown.Headers[strings.ToLower(name)] = hidden
	}
	head, body := bytes.TrimSuffix(jsonl.Append(nil, &shown), []byte("}")), request.Body
	if request.Preview != nil {
		body = request.Preview()
	}
	if len(body) > 0 {
		head = append(head, `,"body":`...)
	}
	for _, part := range [...][]byte{head, body, []byte("}\n")} {
		if _, err := c.options.DryRun.Write(c.hideLong(part)); err != nil {
			return err
		}
	}
	return nil
}

// hideLong hides the keys that a trace itself holds, which --no-redact lets through.
// A short value could be a part of the JSON around it.
func (c *Client) hideLong(encoded []byte) []byte {
	for _, secret := range Secrets(c.keys) {
		if len(secret) >= 8 && !strings.ContainsAny(secret, `"\`) && bytes.Contains(encoded, []byte(secret)) {
			encoded = bytes.ReplaceAll(encoded, []byte(secret), []byte(hidden))
		}
	}
	return encoded
}
