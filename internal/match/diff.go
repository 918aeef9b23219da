package match

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/cassette"
)

// Difference is one place where a request departs from a recording. A side is nil if it lacks the place.
type Difference struct {
	Where          string
	Recorded, Sent *string
}

// Diff lists how sent differs from recorded, by message and field.
func (r Rules) Diff(recorded, sent *cassette.Request) []Difference {
	return compare(r.normalize(recorded), r.normalize(sent))
}

// Nearest returns the index of the candidate that sent is most like, or -1 if there are none. The first wins a tie.
func (r Rules) Nearest(candidates []*cassette.Request, sent *cassette.Request) int {
	want := r.normalize(sent)
	nearest, least := -1, 0
	for i, candidate := range candidates {
		have := r.normalize(candidate)
		distance := 0
		if have.method != want.method || have.path != want.path {
			distance = cassette.MaxBody
		}
		for _, difference := range compare(have, want) {
			distance += difference.size()
		}
		if nearest < 0 || distance < least {
			nearest, least = i, distance
		}
	}
	return nearest
}

// size grows with the text that differs. A place that one side lacks weighs more
// than an edit, since it marks another step of the conversation.
func (d Difference) size() int {
	const edit, presence, longest = 20, 400, 200
	if d.Recorded == nil || d.Sent == nil {
		return presence
	}
	prefix, suffix := commonEnds([]byte(*d.Recorded), []byte(*d.Sent))
	return edit + min(longest, max(len(*d.Recorded), len(*d.Sent))-prefix-suffix)
}

type differences []Difference

func compare(recorded, sent normal) []Difference {
	var found differences
	found.text("method", recorded.method, sent.method)
	found.text("path", recorded.path, sent.path)
	found.text("query", recorded.query, sent.query)
	for name, value := range sent.header.All() {
		was, _ := recorded.header.Get(name)
		found.text("header "+name, was, value)
	}
	if recorded.isJSON && sent.isJSON {
		found.value("", "", gjson.Parse(recorded.body), gjson.Parse(sent.body))
	} else {
		found.text("body", recorded.body, sent.body)
	}
	return found
}

func (d *differences) text(where, recorded, sent string) {
	if recorded != sent {
		*d = append(*d, Difference{where, &recorded, &sent})
	}
}

// value compares canonical JSON. label names the message or tool that path lies in.
func (d *differences) value(path, label string, recorded, sent gjson.Result) {
	switch {
	case recorded.Raw == sent.Raw:
	case recorded.IsObject() && sent.IsObject():
		d.object(path, label, recorded.Map(), sent.Map())
	case recorded.IsArray() && sent.IsArray():
		d.array(path, label, recorded.Array(), sent.Array())
	case recorded.Type == gjson.String && sent.Type == gjson.String:
		d.text(place(path, label), recorded.Str, sent.Str)
	default:
		*d = append(*d, Difference{place(path, label), raw(recorded), raw(sent)})
	}
}

func (d *differences) object(path, label string, recorded, sent map[string]gjson.Result) {
	var keys []string
	for _, side := range [...]map[string]gjson.Result{recorded, sent} {
		for key := range side {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		step := "." + key
		if strings.ContainsAny(key, ".[] \n") || key == "" {
			step = fmt.Sprintf("[%q]", key)
		}
		d.value(strings.TrimPrefix(path+step, "."), label, recorded[key], sent[key])
	}
}

// array pairs items so that one inserted message is one difference, not a change to all after it.
func (d *differences) array(path, label string, recorded, sent []gjson.Result) {
	var absent gjson.Result
	for r, s := 0, 0; r < len(recorded) || s < len(sent); {
		left, right, index := absent, absent, s
		switch surplus := (len(sent) - s) - (len(recorded) - r); {
		case r == len(recorded) || surplus > 0 && inserted(sent[s:s+surplus+1], recorded[r]):
			right, s = sent[s], s+1
		case s == len(sent) || surplus < 0 && inserted(recorded[r:r-surplus+1], sent[s]):
			left, index, r = recorded[r], r, r+1
		default:
			left, right, r, s = recorded[r], sent[s], r+1, s+1
		}
		if left.Raw != right.Raw {
			d.value(fmt.Sprintf("%s[%d]", path, index), labelOf(label, right, left), left, right)
		}
	}
}

// inserted reports whether other pairs better with a later one of items than with the first.
func inserted(items []gjson.Result, other gjson.Result) bool {
	const lookAhead = 50
	items = items[:min(len(items), lookAhead)]
	at := slices.IndexFunc(items, func(item gjson.Result) bool { return item.Raw == other.Raw })
	if at < 0 {
		label := labelOf("", other)
		at = slices.IndexFunc(items, func(item gjson.Result) bool { return labelOf("", item) == label })
	}
	return at > 0
}

func labelOf(outer string, items ...gjson.Result) string {
	for _, item := range items {
		for _, key := range [...]string{"role", "name", "function.name"} {
			if name := item.Get(key); item.IsObject() && name.Type == gjson.String {
				return name.Str
			}
		}
	}
	return outer
}

func place(path, label string) string {
	if path == "" {
		path = "body"
	}
	if label == "" {
		return path
	}
	return path + " (" + label + ")"
}

func raw(value gjson.Result) *string {
	if !value.Exists() {
		return nil
	}
	return &value.Raw
}

func commonEnds[T comparable](a, b []T) (prefix, suffix int) {
	shorter := min(len(a), len(b))
	for prefix < shorter && a[prefix] == b[prefix] {
		prefix++
	}
	for suffix < shorter-prefix && a[len(a)-1-suffix] == b[len(b)-1-suffix] {
		suffix++
	}
	return prefix, suffix
}
