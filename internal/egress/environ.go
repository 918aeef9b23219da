package egress

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Environ returns environ with its proxy variables pointing here, and with trust in the listed hosts' certificates.
func (p *Proxy) Environ(environ []string) []string {
	direct := []string{"127.0.0.1", "localhost"}
	if p.open {
		// An entry that is dropped still counts when this proxy connects.
		own := lookup(environ, "no_proxy") + "," + lookup(environ, "NO_PROXY")
		for entry := range strings.FieldsSeq(strings.ReplaceAll(own, ",", " ")) {
			if !slices.Contains(direct, entry) && !p.wouldHide(entry) {
				direct = append(direct, entry)
			}
		}
	}
	set := []string{"NODE_USE_ENV_PROXY=1"}
	for name, value := range map[string]string{"http_proxy": p.url, "https_proxy": p.url, "all_proxy": p.url, "no_proxy": strings.Join(direct, ",")} {
		set = append(set, name+"="+value, strings.ToUpper(name)+"="+value)
	}
	return slices.Concat(environ, set, p.trust)
}

// wouldHide reports whether any client might take an entry of no_proxy for a listed host. The loosest match by suffix alone.
func (p *Proxy) wouldHide(entry string) bool {
	network, _ := netip.ParsePrefix(entry)
	if host, _, err := net.SplitHostPort(entry); err == nil {
		entry = host
	}
	entry = strings.ToLower(strings.Trim(entry, "*.[]"))
	for _, s := range p.sites {
		if ip, _ := netip.ParseAddr(s.host); strings.HasSuffix(s.host, entry) || network.Contains(ip) {
			return true
		}
	}
	return false
}

// withAllProxy falls back on ALL_PROXY, as the agent's client might have, and net/http does not.
func withAllProxy(outer func(*http.Request) (*url.URL, error), environ []string) func(*http.Request) (*url.URL, error) {
	all := lookup(environ, "all_proxy", "ALL_PROXY")
	if all == "" {
		return outer
	}
	if !strings.Contains(all, "://") {
		all = "http://" + all
	}
	return func(r *http.Request) (*url.URL, error) {
		if name := r.URL.Scheme + "_proxy"; lookup(environ, name, strings.ToUpper(name)) != "" || isLoopback(r.URL.Hostname()) {
			return outer(r)
		}
		return url.Parse(all)
	}
}
