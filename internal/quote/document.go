package quote

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/jsontext"
)

// Document is a tool's result, or a part of one that has a name.
type Document struct {
	// IDs are the names by which it may be cited.
	IDs []string
	// Texts are apart, so that no quote can run from one field into the next.
	Texts []string
}

// Holds reports whether the quote is in the document.
func (d Document) Holds(q Quote) bool { return slices.ContainsFunc(d.Texts, q.In) }

// CitedBy reports whether the quote names the document, in any letter case.
func (d Document) CitedBy(q Quote) bool {
	return slices.ContainsFunc(d.IDs, func(id string) bool {
		return slices.ContainsFunc(q.Cites, func(name string) bool { return strings.EqualFold(id, name) })
	})
}

var (
	idField = regexp.MustCompile(`(?i:^(id|doc|document|source|ref|slug|key|name|title|url|uri|link|path|file|filename|page)$|[_-]id$)|[a-z]I[dD]$`)
	// Each is a way to head a document in plain text. A document runs to the next head of the same kind.
	heads = []*regexp.Regexp{
		regexp.MustCompile(`(?m)^[ \t#*-]*(?:\d+\. )?\[(?:(?i:id|doc|source): ?)?([^\[\]\n]+)\]`),
		regexp.MustCompile(`(?mi)^[ \t#*-]*(?:id|doc|document|source|url|file): *(\S.*)`),
		regexp.MustCompile(`<\w+ [^<>]*?\b(?:id|source)="([^"]+)"`),
		regexp.MustCompile(`(?m)^# +(\S.*)`),
		regexp.MustCompile(`(?m)^##? +(\S.*)`),
	}
)

// Documents returns a result as a whole, with no ID, and the documents in it.
func Documents(result string) (whole Document, named []Document) {
	var r reader
	r.readText(result)
	return Document{Texts: r.texts}, r.named
}

type reader struct {
	texts []string
	named []Document
}

func (r *reader) readText(text string) {
	if jsontext.IsDocument(text) {
		r.readJSON(gjson.Parse(text), nil)
		return
	}
	// An MCP tool that returns a list often gives each item as a block of text.
	if items, ok := jsonValues(text); ok {
		for _, item := range items {
			r.readText(item)
		}
		return
	}
	r.texts = append(r.texts, text)
	for _, head := range heads {
		found := head.FindAllStringSubmatchIndex(text, -1)
		for i, at := range found {
			end := len(text)
			if i+1 < len(found) {
				end = found[i+1][0]
			}
			r.named = append(r.named, Document{[]string{strings.TrimSpace(text[at[2]:at[3]])}, []string{text[at[0]:end]}})
		}
	}
}

// jsonValues splits text that is nothing but JSON objects in a row.
func jsonValues(text string) (items []string, ok bool) {
	if !strings.HasPrefix(text, "{") {
		return nil, false
	}
	depth, start := 0, 0
	for token := range jsontext.Tokens(text) {
		switch token.Text {
		case "{":
			depth++
		case "}":
			if depth--; depth == 0 {
				items, start = append(items, text[start:token.End()]), token.End()
			}
		}
	}
	return items, strings.TrimSpace(text[start:]) == "" && !slices.ContainsFunc(items, func(item string) bool { return !jsontext.IsDocument(item) })
}

// readJSON names a value by the key that it stands under, and an object by its fields that hold ids.
func (r *reader) readJSON(value gjson.Result, ids []string) {
	first := len(r.texts)
	switch {
	case value.IsObject() || value.IsArray():
		object := value.IsObject()
		value.ForEach(func(key, item gjson.Result) bool {
			if !object {
				r.readJSON(item, nil)
				return true
			}
			ids = appendID(ids, key, item)
			if key.Str == "metadata" {
				item.ForEach(func(key, item gjson.Result) bool {
					ids = appendID(ids, key, item)
					return true
				})
			}
			r.readJSON(item, []string{key.Str})
			return true
		})
	case value.Type == gjson.String:
		r.readText(value.Str)
	default:
		r.texts = append(r.texts, value.Raw)
	}
	if len(ids) > 0 {
		r.named = append(r.named, Document{ids, slices.Clip(r.texts[first:])})
	}
}

func appendID(ids []string, key, value gjson.Result) []string {
	if (value.Type == gjson.String || value.Type == gjson.Number) && idField.MatchString(key.Str) {
		return append(ids, value.String())
	}
	return ids
}
