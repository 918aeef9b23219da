package toolproxy

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/httpwire"
	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/sample"
	"github.com/offbook-dev/offbook/internal/template"
)

// mostStringsTried bounds the search for a string that a schema lets grow.
const mostStringsTried = 20

// addition returns what the case's stubs add to the result of a call.
func (st *station) addition(c *call) (string, error) {
	var texts []string
	scope := st.session.options.Scope
	for _, stub := range st.session.options.Stubs {
		if stub.Add == nil || stub.Tool != c.span.Tool {
			continue
		}
		if _, ok, err := fits(&stub, c.span.Args, scope); err != nil {
			return "", err
		} else if !ok {
			continue
		}
		text, err := template.Parse(stub.Add.Raw).Render(scope)
		if err != nil {
			return "", err
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, " "), nil
}

// withAddition puts text into an MCP result, which stays valid for the tool's outputSchema.
func (st *station) withAddition(response *message, tool, text string) *message {
	if text == "" || response.error != nil || asksForInput(response) {
		return response
	}
	result, schema := objectOf(response.result), sample.Parse(st.listedTool(tool)["outputSchema"])
	accepts := func(string) bool { return true }
	if structured := result["structuredContent"]; structured != nil {
		accepts = func(document string) bool { return schema.Accepts(sample.Decode([]byte(document))) }
		if grown, ok := addToJSON(string(structured), text, accepts); ok {
			result["structuredContent"] = json.RawMessage(grown)
		}
	}
	blocks, added := itemsOf(result["content"]), false
	for i, raw := range blocks {
		if block := objectOf(raw); block.text("type") == "text" {
			if grown, ok := addTo(block.text("text"), text, accepts); ok {
				blocks[i], added = block.with("text", quote(grown)).raw(), true
			}
		}
	}
	if !added {
		blocks = append(blocks, object{"type": quote("text"), "text": quote(text)}.raw())
	}
	return resultOf(result.with("content", list(blocks...)))
}

func withPlainAddition(response *cassette.Response, text string) *cassette.Response {
	grown := *response
	if text != "" {
		grown.Body, _ = addTo(response.Body, text, func(string) bool { return true })
	}
	return &grown
}

// forwardAdding holds the server's reply back, to add text to it.
func (p *plainCall) forwardAdding(text string) error {
	w := p.w
	p.w = &httpwire.Capture{}
	err := p.forward()
	if p.w = w; err == nil {
		p.write(withPlainAddition(&p.exchange.Response, text))
	}
	return err
}

func addTo(result, text string, accepts func(document string) bool) (grown string, ok bool) {
	if jsontext.IsDocument(result) {
		return addToJSON(result, text, accepts)
	}
	return strings.TrimLeft(result+"\n"+text, "\n"), true
}

// addToJSON prefers prose, since the agent may parse an id, a date or a status and pass on none of it.
func addToJSON(document, text string, accepts func(string) bool) (grown string, ok bool) {
	var prose, words, codes []jsontext.Edit
	for scalar := range jsontext.Scalars(document) {
		if scalar.IsKey || !scalar.IsString() {
			continue
		}
		old := jsontext.Unquote(scalar.Text)
		edit := jsontext.Edit{Start: scalar.Start, End: scalar.End(), With: jsontext.Quote(strings.TrimLeft(old+" "+text, " "))}
		switch {
		case len(strings.Fields(old)) >= 3:
			prose = append(prose, edit)
		case strings.ContainsFunc(old, unicode.IsDigit):
			codes = append(codes, edit)
		default:
			words = append(words, edit)
		}
	}
	tries := [][]jsontext.Edit{prose}
	each := func(edits []jsontext.Edit) {
		slices.SortStableFunc(edits, func(a, b jsontext.Edit) int { return cmp.Compare(len(b.With), len(a.With)) })
		for _, edit := range edits[:min(len(edits), mostStringsTried)] {
			tries = append(tries, []jsontext.Edit{edit})
		}
	}
	each(slices.Concat(prose, words))
	tries = append(tries, furtherField(document, text))
	each(codes)
	for _, edits := range tries {
		if grown := jsontext.Apply(document, edits); edits != nil && accepts(grown) {
			return grown, true
		}
	}
	return document, false
}

// furtherField adds the field `note` to an object, or an item to a list.
func furtherField(document, text string) []jsontext.Edit {
	trimmed, field := strings.TrimRightFunc(document, unicode.IsSpace), jsontext.Quote(text)
	end := len(trimmed) - 1
	if trimmed[end] == '}' {
		if objectOf([]byte(document))["note"] != nil {
			return nil
		}
		field = `"note":` + field
	}
	if len(strings.TrimSpace(trimmed[:end])) > 1 {
		field = "," + field
	}
	return []jsontext.Edit{{Start: end, End: end, With: field}}
}
