package record

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/tracectl/tracectl/internal/discover"
	"github.com/tracectl/tracectl/internal/source"
)

// rollout says where the command's sessions are: at path, or where its own environment puts them.
func (c Command) rollout(path string) discover.Rollout {
	home := "HOME"
	if runtime.GOOS == "windows" {
		home = "USERPROFILE"
	}
	return discover.Rollout{Path: source.Named(path), Getenv: c.getenv, Home: c.getenv(home)}
}

// getenv reads the command's environment, in which the last of equal names counts.
func (c Command) getenv(name string) string {
	if c.Env == nil {
		return os.Getenv(name)
	}
	for _, pair := range slices.Backward(c.Env) {
		key, value, _ := strings.Cut(pair, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}
