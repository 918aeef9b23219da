package cassette

import (
	"iter"
	"net/url"
	"slices"
	"strings"
)

// Header holds the request headers that a suite matches on, by their names in lower case. One that was
// listed but not sent is empty. It is text, so that requests can be compared with ==.
type Header string

// With adds a header.
func (h Header) With(name, value string) Header {
	return h + Header(name+":"+strings.ReplaceAll(value, "\n", " ")+"\n")
}

// All yields each name and value.
func (h Header) All() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for line := range strings.Lines(string(h)) {
			if name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ":"); !yield(name, value) {
				return
			}
		}
	}
}

// Get returns a header, and whether it was listed when the request was made.
func (h Header) Get(name string) (value string, listed bool) {
	for have, value := range h.All() {
		if have == name {
			return value, true
		}
	}
	return "", false
}

// Map returns the headers with each value changed.
func (h Header) Map(change func(value string) string) (changed Header) {
	for name, value := range h.All() {
		changed = changed.With(name, change(value))
	}
	return changed
}

// Model returns the model that a header such as x-model, ai-language-model-id or azureml-model-deployment names, or "".
func (h Header) Model() string {
	endings := [...]string{"model", "model-id", "model-name", "deployment", "deployment-id", "deployment-name"}
	for name, value := range h.All() {
		if value != "" && slices.ContainsFunc(endings[:], func(ending string) bool { return strings.HasSuffix(name, ending) }) {
			return value
		}
	}
	return ""
}

// Unescape decodes a name or a value of a query, and leaves one that is malformed as it is.
func Unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}
