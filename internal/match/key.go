// Package match decides whether a request is the one that was recorded, and if not, how it differs.
package match

import (
	"crypto/sha256"
	"encoding/binary"
	"mime"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/jsontext"
)

const masked = "<masked>"

// Rules say what may vary between a request and its recording.
type Rules struct {
	Mask   []*regexp.Regexp
	Ignore []Path
}

// Key is equal for requests that match.
type Key [sha256.Size]byte

// normal is a request with all that does not count taken out.
type normal struct {
	method, path, query, body string
	isJSON                    bool
}

// Key digests the method, path, query and whole body of a request that is already redacted.
func (r Rules) Key(request *cassette.Request) Key {
	n := r.normalize(request)
	all := make([]byte, 0, len(n.body)+len(n.path)+64)
	for _, field := range [...]string{n.method, n.path, n.query, n.body} {
		all = append(binary.AppendUvarint(all, uint64(len(field))), field...)
	}
	return sha256.Sum256(all)
}

func (r Rules) normalize(request *cassette.Request) normal {
	n := normal{method: request.Method, path: r.mask(request.Path), query: r.normalQuery(request.Query)}
	if n.isJSON = jsontext.IsDocument(request.Body); n.isJSON {
		n.body = r.canonical(request.Body)
		return n
	}
	body := request.Body
	// Clients draw a new multipart boundary for every request.
	if _, params, err := mime.ParseMediaType(request.ContentType); err == nil && params["boundary"] != "" {
		body = strings.ReplaceAll(body, "--"+params["boundary"], "--boundary")
	}
	n.body = r.mask(body)
	return n
}

// normalQuery sorts by name, and keeps the order of values that share one.
func (r Rules) normalQuery(query string) string {
	if query == "" {
		return ""
	}
	var pairs [][2]string
	for pair := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(pair, "="); pair != "" {
			pairs = append(pairs, [2]string{unescape(name), r.mask(unescape(value))})
		}
	}
	slices.SortStableFunc(pairs, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	written := make([]string, len(pairs))
	for i, pair := range pairs {
		written[i] = url.QueryEscape(pair[0]) + "=" + url.QueryEscape(pair[1])
	}
	return strings.Join(written, "&")
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

func (r Rules) mask(text string) string {
	for _, pattern := range r.Mask {
		text = pattern.ReplaceAllLiteralString(text, masked)
	}
	return text
}
