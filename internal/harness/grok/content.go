package grok

import (
	"encoding/base64"
	"strings"

	"github.com/tracectl/tracectl/internal/jsonl"
	"github.com/tracectl/tracectl/trace"
)

// skimSize is how much of a text is kept when skimming, where a tag cannot do it.
const skimSize = 512

// block is a piece of content. A tool's blocks wrap theirs in Inner.
type block struct {
	Type     string     `json:"type"`
	Text     trace.Text `json:"text"`
	Data     trace.Text `json:"data"`
	MimeType string     `json:"mimeType"`
	URL      trace.Text `json:"url"`
	URI      string     `json:"uri"`
	Inner    *block     `json:"content,loose"`
}

// blocks is a list of blocks, which a message chunk writes as its one block.
type blocks []block

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		*b = make(blocks, 1)
		return jsonl.Unmarshal(data, &(*b)[0])
	}
	return jsonl.Unmarshal(data, (*[]block)(b))
}

func (b blocks) content() trace.Content {
	var content trace.Content
	texts := make([]trace.Text, 0, 2)
	for _, piece := range b {
		if piece.Inner != nil {
			piece = *piece.Inner
		}
		switch piece.Type {
		case "image", "audio":
			content.Media = append(content.Media, piece.media())
		case "resource_link":
			texts = append(texts, trace.NewText(piece.URI))
		default:
			texts = append(texts, piece.Text)
		}
	}
	content.Text = trace.JoinText("\n", texts...)
	return content
}

func (b block) media() trace.Media {
	if !b.Data.IsZero() {
		return decodeMedia(b.MimeType, b.Data.String())
	}
	url := b.URL.String()
	if header, data, ok := strings.Cut(url, ";base64,"); ok && strings.HasPrefix(header, "data:") {
		return decodeMedia(strings.TrimPrefix(header, "data:"), data)
	}
	if url == "" {
		url = b.URI
	}
	return trace.Media{Type: b.MimeType, URL: url}
}

// decodeMedia gives media without bytes, and so a placeholder, if they are damaged.
func decodeMedia(mimeType, encoded string) trace.Media {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		data = nil
	}
	return trace.Media{Type: mimeType, Data: data}
}

// skimmed keeps only the start of some content, if asked to.
func skimmed(content trace.Content, skim bool) trace.Content {
	if !skim {
		return content
	}
	if content.Text.Size() > skimSize {
		// A copy, because the head alone would keep the whole text alive.
		content.Text = trace.NewText(strings.Clone(content.Text.Head(skimSize).String()))
	}
	for i := range content.Media {
		content.Media[i].Data = nil
	}
	return content
}

// deltas gathers the pieces of a text.
type deltas []trace.Text

func (d deltas) text() trace.Text { return trace.JoinText("", d...) }
