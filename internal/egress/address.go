package egress

import "strings"

// Address returns the host and port at which the proxy listens.
func (p *Proxy) Address() string { return strings.TrimPrefix(p.url, "http://") }
