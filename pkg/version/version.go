// Package version names the build, for records and for `gavel version`.
package version

import (
	"runtime/debug"
	"sync"
)

// String is the module version that the Go toolchain stamped on this binary.
var String = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
})
