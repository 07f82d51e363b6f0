package discover

import (
	"context"
	"path/filepath"
	"slices"
)

// dropLinked leaves out the files that others take in as subagents or
// continuations. Of files that take in each other, the first stays.
func (f *Finder) dropLinked(ctx context.Context, items []*item) []*item {
	var linking []*item
	byPath := map[string]*item{}
	for _, found := range items {
		if found.kind.Format != nil && found.kind.Format.Linked != nil {
			linking, byPath[filepath.Clean(found.file.Path)] = append(linking, found), found
		}
	}
	if len(linking) < 2 {
		return items
	}
	dropped := map[*item]bool{}
	for _, found := range linking {
		if dropped[found] {
			continue
		}
		for _, file := range found.kind.Format.Linked(ctx, f.Env.Fork(), found.file) {
			if taken := byPath[filepath.Clean(file.Path)]; taken != nil && taken != found {
				dropped[taken] = true
			}
		}
	}
	return slices.DeleteFunc(items, func(found *item) bool { return dropped[found] })
}
