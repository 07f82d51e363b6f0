package tracectl

import "runtime/debug"

// version is stamped into release builds.
var version string

// Version returns the version of this module, or "devel" if it is not known.
func Version() string {
	if version != "" {
		return version
	}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(build.Deps, &build.Main) {
			if module.Path == "github.com/tracectl/tracectl" && module.Version != "" && module.Version != "(devel)" {
				return module.Version
			}
		}
	}
	return "devel"
}
