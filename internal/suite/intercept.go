package suite

import (
	"cmp"
	"maps"
	"net/netip"
	"net/url"
	"slices"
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

func readIntercept(l *loader, t *ToolServer, n *source.Node) error {
	if on, err := n.Flag("intercept"); !on {
		return err
	}
	address := cmp.Or(t.HTTPURL, t.MCPURL)
	if address == "" {
		return n.Pos.Errorf("intercept needs the address that is written into the agent; give %q an `http: URL` or `mcp: URL`", t.Name)
	}
	return l.intercept(Intercept{Pos: n.Pos, Name: t.Name, URL: address, Exact: t.MCPURL != ""})
}

// hostedUpstreams are the built-in ones that have a single address.
var hostedUpstreams = []string{"anthropic", "gemini", "openai"}

// readInterceptModels must come after readUpstreams.
func readInterceptModels(l *loader, s *Suite, n *source.Node) error {
	if err := checkFew(n, "intercept_models"); err != nil {
		return err
	}
	known := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(hostedUpstreams), maps.Keys(s.Upstreams)))))
	for _, item := range oneOrMany(n) {
		name := item.Raw
		if !slices.Contains(known, name) {
			return item.Pos.Errorf("intercept_models lists upstreams by name, as in [openai], and any other address goes under `upstreams` first; "+
				"this suite has %s", strings.Join(known, ", "))
		}
		listed, hosted := Intercept{Pos: item.Pos, Name: name, Model: true}, slices.Contains(hostedUpstreams, name)
		if hosted {
			l.faults.add(l.intercept(listed))
		}
		// A local server in a provider's place is only where to record from.
		listed.URL = s.Upstreams[name]
		if address, err := url.Parse(listed.URL); err == nil && listed.URL != "" && (!hosted || !isLocal(address)) {
			l.faults.add(l.intercept(listed))
		}
	}
	return nil
}

func (l *loader) intercept(listed Intercept) error {
	if agent := l.suite.Agent; agent != nil && len(agent.Command) == 0 && (agent.Service != nil || agent.Model != "") {
		return listed.Pos.Errorf("Offbook intercepts through the environment of a program that it starts, and this agent has no `command`; give it one, or remove this")
	}
	// An address that is no URL has had its error.
	if address, err := url.Parse(listed.URL); err == nil && address.Hostname() != "" {
		if err := checkIntercept(listed, address, l.suite.Intercepts); err != nil {
			return err
		}
	}
	l.suite.Intercepts = append(l.suite.Intercepts, listed)
	return nil
}

func checkIntercept(listed Intercept, address *url.URL, earlier []Intercept) error {
	host, port := HostAndPort(address)
	switch {
	case isLocal(address):
		return listed.Pos.Errorf("%s cannot be intercepted, since clients reach this machine without a proxy; "+
			"give the agent Offbook's address for %q instead, in `agent.env`", host, listed.Name)
	case !isHost(host) || strings.ContainsAny(host, "*%") || !isPort(port):
		return listed.Pos.Errorf("the address of %q cannot be intercepted; write one whole host in ASCII (xn--… for other letters), and a port from 1 to 65535", listed.Name)
	}
	for _, other := range earlier {
		taken, err := url.Parse(other.URL)
		if err != nil || other.Name == listed.Name && other.Model == listed.Model {
			continue
		}
		switch otherHost, otherPort := HostAndPort(taken); {
		case otherHost != host || otherPort != port:
		case taken.Scheme != address.Scheme:
			return listed.Pos.Errorf("%q and %q have one host and port, but only one has https; change one", other.Name, listed.Name)
		case strings.TrimRight(taken.Path, "/") == strings.TrimRight(address.Path, "/"):
			return listed.Pos.Errorf("%q and %q intercept the same address, so their calls cannot be told apart; merge them, or give each its own path", other.Name, listed.Name)
		}
	}
	return nil
}

func isLocal(address *url.URL) bool {
	host, _ := HostAndPort(address)
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || ip.IsLoopback() || ip.IsUnspecified()
}
