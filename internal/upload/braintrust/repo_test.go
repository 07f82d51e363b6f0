package braintrust

import (
	"path/filepath"
	"testing"
)

func TestRepoWithoutACheckout(t *testing.T) {
	dir, env := t.TempDir(), map[string]string{}
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	getenv := func(name string) string { return env[name] }
	if repo := ReadRepo(t.Context(), dir, getenv); repo != nil {
		t.Errorf("got %+v outside CI", repo)
	}
	env["GITHUB_SHA"], env["GITHUB_HEAD_REF"] = "0123456789", "topic"
	if repo := ReadRepo(t.Context(), dir, getenv); repo == nil || *repo != (RepoInfo{Commit: "0123456789", Branch: "topic"}) {
		t.Errorf("got %+v", repo)
	}
}
