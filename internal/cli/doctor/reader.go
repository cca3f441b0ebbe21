package doctor

import (
	"github.com/gavel/gavel/pkg/reader"
)

// Reader checks the value of --reader. It downloads nothing.
func Reader(name string) Finding {
	dir := name
	release, known := reader.Lookup(name)
	switch {
	case name == "off":
		return Found(Warning, "reader", "it is off, so every finding goes to a chat model or a person")
	case known && !release.Cached():
		return Found(Warning, "reader", "%s is not here yet, and is downloaded when a case first needs it", release.Name).
			To("Without a network, copy its folder from another machine and pass --reader DIR.")
	case known:
		dir, _ = release.Dir() // It is cached there.
	}
	if _, err := reader.Open(dir); err != nil {
		return Found(Fault, "reader", "%v", err).To("Pass --reader with a release's name, a folder of weights, or off.")
	}
	return Found(OK, "reader", "%s loads", name)
}
