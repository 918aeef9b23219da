package egress

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// route leads from a base path on a listed host to a path under the agent's line.
type route struct {
	// path is escaped, and has no slash at its end.
	path, query string
	exact       bool
	mount       string
}

// find returns the route that covers an escaped path, and the rest of that path.
func (s *site) find(path string) (found route, rest string, ok bool) {
	for _, r := range s.routes {
		if rest, ok := strings.CutPrefix(path, r.path); ok && (rest == "" || rest == "/" || rest[0] == '/' && !r.exact) {
			return r, rest, true
		}
	}
	return route{}, "", false
}

// take serves a request as if it had been sent to the line. RequestURI stays, for a reply that names its own address.
func (p *Proxy) take(w http.ResponseWriter, r *http.Request, by route, rest string) {
	mount := p.linePath + by.mount
	inner := r.Clone(r.Context())
	inner.URL = &url.URL{RawPath: mount + rest, RawQuery: withoutPairs(r.URL.RawQuery, by.query)}
	inner.URL.Path, _ = url.PathUnescape(inner.URL.RawPath) // Both halves came from parsed URLs.
	inner.Header.Del("Proxy-Connection")
	inner.Header.Del("Proxy-Authorization")
	p.board.ServeHTTP(&relocating{ResponseWriter: w, from: inner.URL, mount: mount, base: by.path}, inner)
}

// withoutPairs drops from a query what the server's own address adds to every call.
func withoutPairs(query, added string) string {
	if added == "" {
		return query
	}
	pairs := strings.Split(added, "&")
	return strings.Join(slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool { return slices.Contains(pairs, pair) }), "&")
}

// relocating turns a redirect that the tool proxy made relative to its own address into one on the listed host.
type relocating struct {
	http.ResponseWriter
	from        *url.URL
	mount, base string
}

func (w *relocating) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *relocating) WriteHeader(status int) {
	if location := w.Header().Get("Location"); strings.HasPrefix(location, "./") {
		if target, err := w.from.Parse(location); err == nil {
			if rest, ok := strings.CutPrefix(target.RequestURI(), w.mount); ok && (rest == "" || rest[0] == '/' || rest[0] == '?') {
				w.Header().Set("Location", "/"+strings.TrimLeft(w.base+rest, "/"))
			}
		}
	}
	w.ResponseWriter.WriteHeader(status)
}
