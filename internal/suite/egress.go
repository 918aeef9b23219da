package suite

import (
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
)

var hostName = regexp.MustCompile(`^(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

func egressKeys() keys[Egress] {
	return keys[Egress]{
		{"allow", func(l *loader, e *Egress, n *source.Node) error {
			e.Allow = l.hosts(n, nil)
			return nil
		}},
		{"ignore", func(l *loader, e *Egress, n *source.Node) error {
			e.Ignore = l.hosts(n, e.Allow)
			return nil
		}},
	}
}

func readEgress(l *loader, s *Suite, n *source.Node) error {
	if n.Kind == source.Map {
		egressKeys().read(l, "egress", n, &s.Egress)
	} else {
		s.Egress.Allow = l.hosts(n, nil)
	}
	return nil
}

func (l *loader) hosts(n *source.Node, allowed []string) (hosts []string) {
	for _, item := range oneOrMany(n) {
		host, err := egressHost(item)
		if err == nil && slices.Contains(allowed, host) {
			err = item.Pos.Errorf("%q is under both allow and ignore; remove one", host)
		}
		l.faults.add(err)
		hosts = append(hosts, host)
	}
	return hosts
}

// egressHost never quotes a URL, which may hold a key.
func egressHost(n *source.Node) (string, error) {
	var text string
	if err := word(&text, n, "a host of egress"); err != nil {
		return "", err
	}
	if text = strings.ToLower(text); isHost(text) {
		return text, nil
	}
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	// 10.0.0.0/8 is a range, and not the host 10.0.0.0 with a path.
	if _, err := netip.ParsePrefix(text[2:]); err != nil {
		if address, err := url.Parse(text); err == nil && isHost(address.Host) {
			return "", n.Pos.Errorf("egress lists hosts, not URLs; write %q", address.Host)
		}
	}
	return "", n.Pos.Errorf("a host of egress is HOST, HOST:PORT or *.DOMAIN in ASCII, as in [api.example.com, \"*.example.org\"]")
}

func isHost(text string) bool {
	if host, port, err := net.SplitHostPort(text); err == nil {
		if !isPort(port) {
			return false
		}
		text = host
	}
	_, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"))
	return err == nil || text == "*" || hostName.MatchString(text)
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}
