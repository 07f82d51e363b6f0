package trajectory

import "github.com/tracectl/tracectl/internal/jsonl"

// Links returns the paths of the subagents and the continuation that a
// document and those embedded in it refer to.
func (d *Document) Links() []string {
	var paths []string
	if path := jsonl.As[string](d.Members["continued_trajectory_ref"]); path != "" {
		paths = append(paths, path)
	}
	for _, raw := range d.Steps {
		s := jsonl.As[struct {
			Copied      bool `json:"is_copied_context"`
			Observation struct {
				Results []struct {
					Subagents []reference `json:"subagent_trajectory_ref"`
				} `json:"results"`
			} `json:"observation"`
		}](raw)
		for _, result := range s.Observation.Results {
			for _, ref := range result.Subagents {
				if ref.Path != "" && !s.Copied {
					paths = append(paths, ref.Path)
				}
			}
		}
	}
	for _, child := range d.Subagents {
		paths = append(paths, child.Links()...)
	}
	return paths
}
