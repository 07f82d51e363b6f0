package intake

import (
	"github.com/tracectl/tracectl/internal/jsonl"
	"github.com/tracectl/tracectl/trace"
)

// newestVersion is the last that Intake takes. The next one adds only audio.
const newestVersion = "ATIF-v1.7"

// dropAudio makes a document one of [newestVersion], with a text in place of each sound, and counts those.
func dropAudio(doc *document) (dropped int) {
	if doc.Rest["schema_version"].Text().String() == newestVersion {
		return 0
	}
	set(&doc.Rest, "schema_version", newestVersion)
	replace := func(content trace.JSON) trace.JSON {
		parts, before := jsonl.As[[]members](content), dropped
		for i, part := range parts {
			if part["type"].Text().String() == "audio" {
				path := jsonl.As[members](part["source"])["path"].Text().Head(256)
				parts[i], dropped = nil, dropped+1
				set(&parts[i], "type", "text")
				set(&parts[i], "text", "[audio: "+path.String()+"]")
			}
		}
		if dropped == before {
			return content
		}
		return jsonl.From(parts)
	}
	for _, s := range doc.Steps {
		set(&s.Rest, "message", replace(s.Rest["message"]))
		for _, r := range s.results() {
			r.Content = replace(r.Content)
		}
	}
	return dropped
}
