package suite

import (
	"cmp"
	"net/netip"
	"net/url"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
)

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

// HostAndPort returns them in one spelling.
func HostAndPort(address *url.URL) (host, port string) {
	host = strings.TrimSuffix(strings.ToLower(address.Hostname()), ".")
	if ip, err := netip.ParseAddr(host); err == nil {
		host = ip.String()
	}
	if address.Scheme == "https" {
		return host, cmp.Or(address.Port(), "443")
	}
	return host, cmp.Or(address.Port(), "80")
}
