package braintrust

import (
	"cmp"
	"context"
	"os/exec"
	"strings"
	"time"
)

const gitTimeout = 10 * time.Second

// RepoInfo is the commit that an experiment was run on.
type RepoInfo struct {
	Commit      string `json:"commit"`
	Branch      string `json:"branch,omitzero"`
	Tag         string `json:"tag,omitzero"`
	Dirty       *bool  `json:"dirty,omitzero"`
	AuthorName  string `json:"author_name,omitzero"`
	AuthorEmail string `json:"author_email,omitzero"`
	Message     string `json:"commit_message,omitzero"`
	Time        string `json:"commit_time,omitzero"`
}

// ReadRepo asks git about the repository around dir. A job that only downloads an
// artifact has none, and then its CI's variables name the commit. Failing that it returns nil.
func ReadRepo(ctx context.Context, dir string, getenv func(string) string) *RepoInfo {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	git := func(args ...string) string {
		command := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks"}, args...)...)
		command.Dir = dir
		output, _ := command.Output() // What git cannot tell is left out.
		return strings.TrimSpace(string(output))
	}
	fields := strings.SplitN(git("log", "-1", "--no-show-signature", "--format=%H%x00%an%x00%ae%x00%cI%x00%B"), "\x00", 5)
	info := &RepoInfo{Commit: cmp.Or(getenv("GITHUB_SHA"), getenv("CI_COMMIT_SHA"))}
	if len(fields) == 5 {
		info = &RepoInfo{
			Commit: fields[0], AuthorName: fields[1], AuthorEmail: fields[2], Time: fields[3], Message: fields[4],
			Branch: git("symbolic-ref", "--quiet", "--short", "HEAD"),
			Tag:    git("describe", "--tags", "--exact-match"),
			Dirty:  new(git("status", "--porcelain", "--untracked-files=no") != ""),
		}
	}
	if info.Commit == "" {
		return nil
	}
	// CI checks out a commit, and not its branch.
	info.Branch = cmp.Or(info.Branch, getenv("GITHUB_HEAD_REF"), getenv("CI_COMMIT_BRANCH"))
	if info.Branch == "" && getenv("GITHUB_REF_TYPE") == "branch" {
		info.Branch = getenv("GITHUB_REF_NAME")
	}
	return info
}
