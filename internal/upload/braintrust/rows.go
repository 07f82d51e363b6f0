package braintrust

import (
	"context"
	"net/http"
	"net/url"
	"sync"

	"github.com/tracectl/tracectl/internal/jsonl"
	"github.com/tracectl/tracectl/internal/spans"
	"github.com/tracectl/tracectl/internal/upload"
)

const (
	rowsHead = `{"rows":[`
	rowsTail = `],"api_version":2}`
	maxRows  = 1000
)

// Send sends spans as whole rows, so that sending them again changes nothing.
// AppendRow appends a span's row as one JSON object, whose id is the span's.
func (c *Client) Send(ctx context.Context, target *Target, all []*spans.Span, appendRow func([]byte, *spans.Span) []byte, receipt *upload.Receipt) error {
	size, err := c.requestSize(ctx)
	if err != nil {
		return err
	}
	address := jsonl.Append(nil, &target.address)
	err = upload.Batcher{
		Size: size, Overhead: len(rowsHead + rowsTail), MaxSpans: maxRows,
		Append: func(dst []byte, span *spans.Span) []byte {
			dst = appendRow(append(dst, ','), span)
			return append(append(dst[:len(dst)-1], ','), address[1:]...)
		},
		Post: func(batch upload.Batch) (int, error) {
			request := c.request(http.MethodPost, "/logs3")
			request.Body = upload.JoinJSON(rowsHead, batch.Encoded, rowsTail)
			// A proxy's page of HTML must not pass for a success.
			return len(request.Body), c.http.JSON(ctx, request, nil, new(any))
		},
	}.Send(all, receipt)
	if err != nil {
		return err
	}
	for _, span := range all {
		if span.Kind == spans.Score {
			receipt.Scores++
		}
	}
	if target.rowURL != "" {
		receipt.Link = target.rowURL + url.QueryEscape(all[0].ID)
	}
	return nil
}

// sizeLimit is the size of a request, once the server has been asked.
type sizeLimit struct {
	sync.Mutex
	size int
}

func (c *Client) requestSize(ctx context.Context) (int, error) {
	c.limit.Lock()
	defer c.limit.Unlock()
	if c.limit.size == 0 {
		var version struct {
			Limit int `json:"logs3_payload_max_bytes"`
		}
		// An older server has no such route, and then no limit of its own.
		if err := c.Call(ctx, http.MethodGet, "/version", nil, &version); err != nil && ctx.Err() != nil {
			return 0, err
		}
		if c.limit.size = c.batchSize; version.Limit > 0 {
			c.limit.size = min(c.batchSize, version.Limit)
		}
	}
	return c.limit.size, nil
}
