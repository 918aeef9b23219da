package gateway

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Upstreams maps the first segment of a gateway path to the server behind it.
type Upstreams map[string]Upstream

// Upstream is a model server.
type Upstream struct {
	base *url.URL
	// version is a prefix of the path that base already stands for.
	version string
	// hosted marks a provider's own address, which takes no dummy key.
	hosted bool
}

// NewUpstreams returns the built-in upstreams. Where environ already points an SDK
// elsewhere, that is the upstream, since the user's key belongs to that host.
func NewUpstreams(environ []string) Upstreams {
	upstreams := Upstreams{}
	for _, p := range providers {
		if p.home != "" {
			upstreams[p.name] = Upstream{base: &url.URL{Scheme: "https", Host: p.home}, hosted: true}
		}
		for _, variable := range p.addresses {
			if address := lookup(environ, variable.name); address != "" {
				upstream, err := parseUpstream(address)
				if err != nil {
					upstream = Upstream{} // Fails when it is used, and sends nothing to the provider.
				}
				if variable.version != "" {
					upstream.version = variable.version
				}
				upstream.hosted = err == nil && upstream.base.Host == p.home
				upstreams[p.name] = upstream
				break
			}
		}
	}
	return upstreams
}

// With returns the upstreams with those in addresses added or replaced.
func (u Upstreams) With(addresses map[string]string) (Upstreams, error) {
	all := maps.Clone(u)
	for _, name := range slices.Sorted(maps.Keys(addresses)) {
		if name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_") != "" {
			return nil, fmt.Errorf("the upstream name %q may hold only letters, digits, - and _", name)
		}
		// Added beside the built-in one, it would leave the calls going to the provider.
		if lower := strings.ToLower(name); lower != name && slices.ContainsFunc(providers, func(p provider) bool { return p.name == lower }) {
			return nil, fmt.Errorf("no SDK would use the upstream %q; did you mean %q?", name, lower)
		}
		upstream, err := parseUpstream(addresses[name])
		if err != nil {
			return nil, fmt.Errorf("upstream %s: %w", name, err)
		}
		all[name] = upstream
	}
	return all, nil
}

func parseUpstream(address string) (Upstream, error) {
	base, err := url.Parse(address)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" {
		// The address is not repeated, because it may hold a password.
		return Upstream{}, fmt.Errorf("the address must be a URL such as http://127.0.0.1:8080")
	}
	upstream := Upstream{base: base}
	// People paste the base URL that an SDK would take, and no server wants /v1/v1.
	for _, version := range [...]string{"/v1", "/v1beta"} {
		if strings.HasSuffix(strings.TrimSuffix(base.Path, "/"), version) {
			upstream.version = version
		}
	}
	return upstream, nil
}

// Names lists the upstreams in order.
func (u Upstreams) Names() []string { return slices.Sorted(maps.Keys(u)) }

const vertexHome = "aiplatform.googleapis.com"

var vertexRegion = regexp.MustCompile(`/locations/([a-z]+-[a-z]+\d+)/`)

// target returns the address of the escaped path rest. The host never comes from the request,
// apart from Vertex's region.
func (u Upstream) target(rest, query string) *url.URL {
	target := *u.base
	if after, ok := strings.CutPrefix(rest, u.version+"/"); ok {
		rest = "/" + after
	}
	target.RawPath = strings.TrimSuffix(u.base.EscapedPath(), "/") + rest
	target.Path, _ = url.PathUnescape(target.RawPath) // Both halves came from parsed URLs.
	target.RawQuery = strings.Trim(target.RawQuery+"&"+query, "&")
	if region := vertexRegion.FindStringSubmatch(rest); region != nil && target.Host == vertexHome {
		target.Host = region[1] + "-" + vertexHome
	}
	return &target
}

// route splits /NAME/REST.
func route(path string) (name, rest string) {
	name, rest, _ = strings.Cut(strings.TrimLeft(path, "/"), "/")
	rest = "/" + strings.TrimLeft(rest, "/")
	// Anthropic's SDKs add /v1 to the base URL, and Vercel's expects it there already.
	if name == "anthropic" && strings.HasPrefix(rest, "/messages") {
		rest = "/v1" + rest
	}
	return name, rest
}
