package suite

import "github.com/offbook-dev/offbook/internal/source"

// Intercept is an address that is written into the agent, and whose calls Offbook takes as the agent's proxy.
type Intercept struct {
	Pos source.Pos
	// Name is that of a tool server or, if Model is set, of an upstream.
	Name  string
	Model bool
	// URL is "" for the provider's own address of a built-in upstream.
	URL string
	// Exact is set if the paths under URL are not the server's.
	Exact bool
}
