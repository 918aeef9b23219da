package suite

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/template"
)

// mentions holds the names of the vars that a file uses, by their folded form.
// It is found in the raw text, so it is known before any case is read, and it
// only settles spellings and doubts: the names in templates are checked exactly.
type mentions map[string][]string

const longestMention = 200

var varAccess = regexp.MustCompile(`^(?:\.\??([\pL\pN_]+)|\[\??[\\"']+([^\\"'\]]+))`)

// suiteMentions finds {{NAME}}, as well as all that expressionMentions does.
func suiteMentions(text []byte) mentions {
	found := expressionMentions(text)
	eachAfter(text, "{{", func(rest []byte) {
		name, _ := template.Leading("{{" + strings.TrimLeft(string(rest), "{"))
		if name == "input" || name == "expected" { // these are not vars
			return
		}
		name = strings.TrimPrefix(name, varPrefix)
		head, _, _ := strings.Cut(name, ".")
		found.add(name)
		found.add(head)
	})
	return found
}

// expressionMentions finds vars.NAME and vars["NAME"].
func expressionMentions(text []byte) mentions {
	found := mentions{}
	eachAfter(text, "vars", func(rest []byte) {
		if bytes.IndexAny(rest, ".[") != 0 {
			return
		}
		if access := varAccess.FindSubmatch(rest); access != nil {
			found.add(string(access[1]) + string(access[2]))
		}
	})
	return found
}

func eachAfter(text []byte, mark string, visit func(rest []byte)) {
	for {
		var found bool
		if _, text, found = bytes.Cut(text, []byte(mark)); !found {
			return
		}
		visit(text[:min(len(text), longestMention)])
	}
}

func (m mentions) add(name string) {
	if name != "" && !m.has(name) {
		m[fold(name)] = append(m[fold(name)], name)
	}
}

func (m mentions) has(name string) bool { return slices.Contains(m[fold(name)], name) }

// spelling returns the way in which the file writes a name.
func (m mentions) spelling(name string) (string, bool) {
	spellings := m[fold(name)]
	if len(spellings) == 0 || slices.Contains(spellings, name) {
		return name, len(spellings) > 0
	}
	return spellings[0], true
}

var withoutGaps = strings.NewReplacer(" ", "", "_", "", "-", "")

// fold gives "Customer ID", customer_id and customerId one form.
func fold(name string) string { return withoutGaps.Replace(strings.ToLower(name)) }
