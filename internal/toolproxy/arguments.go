package toolproxy

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/suite"
)

// naming collects the tool and the arguments of a plain HTTP call. A route fills it in through ServeMux, as its ResponseWriter.
type naming struct {
	tool   string
	values map[string][]json.RawMessage
}

func (*naming) Header() http.Header            { return http.Header{} }
func (*naming) Write(body []byte) (int, error) { return len(body), nil }
func (*naming) WriteHeader(int)                {}

var wildcard = regexp.MustCompile(`\{(\w+)(?:\.\.\.)?\}`)

// newRoutes takes routes that the suite's loader has tried on a ServeMux.
func newRoutes(routes []suite.Route) *http.ServeMux {
	mux := http.NewServeMux()
	for _, route := range routes {
		wildcards := wildcard.FindAllStringSubmatch(route.Pattern, -1)
		mux.HandleFunc(route.Pattern, func(w http.ResponseWriter, r *http.Request) {
			n := w.(*naming)
			n.tool = route.Tool
			for _, found := range wildcards {
				n.add(found[1], quote(r.PathValue(found[1])))
			}
		})
	}
	return mux
}

// describe returns the tool that a request calls, and its arguments. rest is its path under the server's.
func (s *server) describe(request *cassette.Request, rest string) (tool string, args json.RawMessage) {
	n := &naming{values: map[string][]json.RawMessage{}}
	n.addBody(request)
	// Servers take /a//b and /a/b/ for /a/b, so a call must not lose its name by them.
	clean := path.Clean("/" + rest)
	for _, escaped := range [...]string{rest, clean, clean + "/"} {
		if plain, err := url.PathUnescape(escaped); err == nil && n.tool == "" {
			s.routes.ServeHTTP(n, &http.Request{Method: request.Method, URL: &url.URL{Path: plain, RawPath: escaped}})
		}
	}
	n.addForm(request.Query)

	fields := object{}
	for name, values := range n.values {
		if fields[name] = values[0]; len(values) > 1 {
			fields[name] = list(values...)
		}
	}
	return cmp.Or(n.tool, unescape(strings.Trim(path.Base(clean), "/"), url.PathUnescape), s.Name), fields.raw()
}

// add keeps every different value of a name, so that none can hide behind another.
func (n *naming) add(name string, value json.RawMessage) {
	spelled := gjson.ParseBytes(value).String()
	if !slices.ContainsFunc(n.values[name], func(other json.RawMessage) bool { return gjson.ParseBytes(other).String() == spelled }) {
		n.values[name] = append(n.values[name], value)
	}
}

// addForm does not use url.ParseQuery, which drops a pair that it cannot read.
func (n *naming) addForm(form string) {
	for pair := range strings.SplitSeq(form, "&") {
		if name, value, _ := strings.Cut(pair, "="); pair != "" {
			n.add(unescape(name, url.QueryUnescape), quote(unescape(value, url.QueryUnescape)))
		}
	}
}

func unescape(text string, with func(string) (string, error)) string {
	if plain, err := with(text); err == nil {
		return plain
	}
	return text
}

// addBody takes JSON for JSON whatever its label, as many servers do. A body with no names is the argument "body".
func (n *naming) addBody(request *cassette.Request) {
	body := strings.TrimPrefix(request.Body, "\uFEFF")
	media, params, _ := mime.ParseMediaType(request.ContentType) // With no type it is text.
	compact := new(bytes.Buffer)
	switch {
	case body == "":
	case jsontext.IsDocument(strings.TrimSpace(body)) && json.Compact(compact, []byte(body)) == nil:
		document := gjson.ParseBytes(compact.Bytes())
		if document.IsArray() {
			n.add("body", compact.Bytes())
			return
		}
		for key, value := range document.ForEach {
			n.add(key.Str, json.RawMessage(value.Raw))
		}
	case media == "application/x-www-form-urlencoded":
		n.addForm(body)
	case media == "multipart/form-data" && n.addParts(multipart.NewReader(strings.NewReader(body), params["boundary"])):
	default:
		n.add("body", textOrBase64([]byte(body)))
	}
}

// addParts reports whether it could read them all.
func (n *naming) addParts(parts *multipart.Reader) bool {
	for {
		part, err := parts.NextPart()
		if err != nil {
			return err == io.EOF //nolint:errorlint // A wrapped one means a body that was cut.
		}
		content, err := io.ReadAll(part)
		if err != nil {
			return false
		}
		n.add(part.FormName(), textOrBase64(content))
	}
}

func textOrBase64(data []byte) json.RawMessage {
	if utf8.Valid(data) {
		return quote(string(data))
	}
	return quote(base64.StdEncoding.EncodeToString(data))
}
