package agent

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/term"
	"github.com/offbook-dev/offbook/internal/wire/sse"
)

// webReply is a service's reply: one document, plain text, server-sent events or JSON lines.
type webReply struct {
	status int
	// headers are those of each redirect on the way, and then its own.
	headers []http.Header
	// movedTo is the path of the last redirect that was followed, and leadsTo the host of one that was not.
	movedTo, leadsTo string
	body             string
	// pieces are the events or lines of a stream, or else the whole body as one.
	pieces []piece
}

type piece struct {
	name, text string
	// data does not exist unless the text is JSON.
	data gjson.Result
}

func newPiece(name, text string) piece {
	if jsontext.IsDocument(text) {
		return piece{name, text, gjson.Parse(text)}
	}
	return piece{name: name, text: text}
}

func split(contentType, body string) (pieces []piece) {
	body = strings.TrimPrefix(body, "\uFEFF")
	if strings.Contains(contentType, "event-stream") || strings.HasPrefix(body, "data:") || strings.HasPrefix(body, "event:") {
		for _, block := range sse.Split([]byte(body)) {
			if event, ok := sse.Parse(block); ok && string(event.Data) != "[DONE]" {
				pieces = append(pieces, newPiece(cmp.Or(event.Name, unnamed), string(event.Data)))
			}
		}
		return pieces
	}
	for line := range strings.Lines(body) {
		if p := newPiece("", line); p.data.Exists() {
			pieces = append(pieces, p)
		} else if strings.TrimSpace(line) != "" {
			return []piece{newPiece("", body)}
		}
	}
	return pieces
}

// unnamed is the standard's name for a server-sent event that gives none.
const unnamed = "message"

func (p piece) matches(pick *suite.Pick) bool {
	if pick.Events != nil && !slices.Contains(pick.Events, p.name) {
		return false
	}
	return !slices.ContainsFunc(pick.Where, func(c suite.Condition) bool {
		value := p.data.Get(c.Path)
		return !value.Exists() || !slices.Contains(c.Values, textOf(value))
	})
}

func textValue(text string) gjson.Result { return gjson.Result{Type: gjson.String, Str: text} }

// values returns what a pick finds, in order.
func (r *webReply) values(pick *suite.Pick) (values []gjson.Result) {
	switch {
	case pick.Header != "":
		for _, header := range r.headers {
			for _, value := range header.Values(pick.Header) {
				values = append(values, textValue(value))
			}
		}
	case pick.Cookie != "":
		for _, header := range r.headers {
			for _, cookie := range (&http.Response{Header: header}).Cookies() {
				if cookie.Name == pick.Cookie {
					values = append(values, textValue(cookie.Value))
				}
			}
		}
	default:
		for _, p := range r.pieces {
			value := textValue(p.text)
			if pick.Path != "" {
				value = p.data.Get(pick.Path)
			}
			if value.Exists() && p.matches(pick) {
				values = append(values, value)
			}
		}
	}
	return values
}

var commonErrors = []suite.Pick{
	{Events: []string{"error"}},
	{Where: []suite.Condition{{Path: "type", Values: []string{"error"}}}},
	// This is how OpenAI's streams, and those that copy them, break off.
	{Events: []string{unnamed}, Path: "error.message", Where: []suite.Condition{{Path: "@keys", Values: []string{`["error"]`}}}},
}

// failure returns what one of the picks finds, or else one of the common errors.
func (r *webReply) failure(picks []suite.Pick) (string, bool) {
	for _, pick := range slices.Concat(picks, commonErrors) {
		for _, value := range r.values(&pick) {
			// A service may send `"error": null`, or the like, with every reply.
			if text := textOf(value); pick.Path == "" || pick.Events != nil || pick.Where != nil || !slices.Contains([]string{"", "false", "0", "[]", "{}"}, text) {
				return text, true
			}
		}
	}
	return "", false
}

// answer joins what a pick finds, or takes the last.
func (r *webReply) answer(pick *suite.Pick) (answer string, found bool) {
	values := r.values(pick)
	if pick.Last && len(values) > 0 {
		values = values[len(values)-1:]
	}
	var text strings.Builder
	for _, value := range values {
		text.WriteString(textOf(value))
	}
	if pick.Path == "" {
		return strings.TrimSuffix(strings.TrimSuffix(text.String(), "\n"), "\r"), len(values) > 0 || pick.Written == ""
	}
	return text.String(), len(values) > 0
}

// find returns the last value that a pick finds, and that is not empty.
func (r *webReply) find(pick *suite.Pick) (gjson.Result, bool) {
	for _, value := range slices.Backward(r.values(pick)) {
		if pick.Pattern != nil {
			groups := pick.Pattern.FindStringSubmatch(textOf(value))
			if groups == nil {
				continue
			}
			value = textValue(groups[min(1, len(groups)-1)])
		}
		if textOf(value) != "" {
			return value, true
		}
	}
	return gjson.Result{}, false
}

// contents shows what came in place of what a pick was to find: of a stream, one event of each kind.
func (r *webReply) contents(q Question, pick *suite.Pick) string {
	const mostKinds = 20
	if len(r.pieces) == 0 {
		return "it was empty"
	} else if len(r.pieces) == 1 && r.pieces[0].name == "" {
		return "it was " + excerpt(q, r.body)
	}
	var kinds []string
	counts, samples := map[string]int{}, map[string]string{}
	for _, p := range r.pieces {
		kind := p.kind(pick)
		if counts[kind]++; counts[kind] == 1 {
			kinds = append(kinds, kind)
		}
		samples[kind] = p.text
	}
	lines := []string{"these events came:"}
	for _, kind := range kinds[:min(len(kinds), mostKinds)] {
		sample := strings.Join(strings.Fields(q.Redactor.Body(samples[kind])), " ")
		lines = append(lines, fmt.Sprintf("  %d × %s  %s", counts[kind], term.Clip(q.Redactor.Text(kind), 120), term.Clip(sample, 160)))
	}
	if len(kinds) > mostKinds {
		lines = append(lines, fmt.Sprintf("  and %d more kinds", len(kinds)-mostKinds))
	}
	return strings.Join(lines, "\n")
}

// kind tells events apart by their name, their type, and the fields that a pick looks at.
func (p piece) kind(pick *suite.Pick) string {
	var marks []string
	if p.name != "" && p.name != unnamed {
		marks = append(marks, "event "+p.name)
	}
	paths := []string{"type", "event"}
	for _, condition := range pick.Where {
		if !slices.Contains(paths, condition.Path) {
			paths = append(paths, condition.Path)
		}
	}
	for _, path := range paths {
		if value := p.data.Get(path); value.Exists() && value.Type != gjson.JSON {
			marks = append(marks, path+": "+textOf(value))
		}
	}
	return cmp.Or(strings.Join(marks, ", "), "unnamed")
}
