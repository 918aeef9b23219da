package match

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/jsontext"
)

// finder returns, in order, the edits that a plain text needs. Its methods
// show it the text that JSON and streams stand for, and keep every other byte.
type finder func(text string) []jsontext.Edit

func (f finder) plain(text string) string { return jsontext.Apply(text, f(text)) }

// text also looks into JSON, however often that is nested in strings.
func (f finder) text(text string) string { return jsontext.Apply(text, f.inText(text)) }

func (f finder) inText(text string) []jsontext.Edit {
	if jsontext.IsDocument(text) {
		return f.inJSON(text, nil)
	}
	return f(text)
}

// inJSON passes over the strings that start at the offsets in skip. The text may stop short.
func (f finder) inJSON(text string, skip map[int]bool) (edits []jsontext.Edit) {
	for scalar := range jsontext.Scalars(text) {
		switch {
		case skip[scalar.Start]:
		case !scalar.IsString():
			// A number is replaced whole, and by a number.
			if found := f(scalar.Text); len(found) == 1 && found[0].End-found[0].Start == len(scalar.Text) && isNumber(found[0].With) {
				edits = append(edits, jsontext.Edit{Start: scalar.Start, End: scalar.End(), With: found[0].With})
			}
		case scalar.End() == len(text):
			edits = append(edits, scalar.Within(f(jsontext.Unquote(scalar.Text+`"`)))...)
		default:
			edits = append(edits, scalar.Within(f.inText(jsontext.Unquote(scalar.Text)))...)
		}
	}
	return edits
}

func isNumber(text string) bool { return gjson.Valid(text) && gjson.Parse(text).Type == gjson.Number }

func (f finder) request(request cassette.Request) cassette.Request {
	request.Path, request.Query, request.Body = f.plain(request.Path), f.plain(request.Query), f.text(request.Body)
	request.Header = request.Header.Map(f.plain)
	return request
}

func (f finder) response(response cassette.Response) cassette.Response {
	// A change of length would break a binary format.
	if !strings.Contains(response.Body, "\x00") {
		response.Body = f.body(response.Body)
	}
	for _, name := range [...]string{"location", "content-disposition"} {
		if value := f.plain(response.Header[name]); value != response.Header[name] {
			response.Header = maps.Clone(response.Header)
			response.Header[name] = value
		}
	}
	return response
}

// body also finds what a stream splits across its events.
func (f finder) body(body string) string {
	parts := partsOf(body)
	var s stream
	for _, part := range parts {
		if jsontext.IsDocument(part.Text) {
			s.read(part)
		}
	}
	var edits []jsontext.Edit
	for _, c := range s.channels {
		edits = append(edits, f.inChannel(c)...)
	}
	for _, part := range parts {
		var found []jsontext.Edit
		if jsontext.IsDocument(part.Text) {
			found = f.inJSON(part.Text, s.pieces[part.Start])
		} else {
			found = f(part.Text)
		}
		for _, edit := range found {
			edits = append(edits, jsontext.Edit{Start: part.Start + edit.Start, End: part.Start + edit.End, With: edit.With})
		}
	}
	slices.SortStableFunc(edits, func(a, b jsontext.Edit) int { return a.Start - b.Start })
	return jsontext.Apply(body, edits)
}

// inChannel puts each replacement into the piece in which the old text starts.
func (f finder) inChannel(c *channel) (edits []jsontext.Edit) {
	texts := make([]string, len(c.pieces))
	for i, piece := range c.pieces {
		texts[i] = jsontext.Unquote(piece.Text)
	}
	var found []jsontext.Edit
	if whole := strings.Join(texts, ""); c.isArguments && strings.HasPrefix(strings.TrimSpace(whole), "{") {
		found = f.inJSON(whole, nil)
	} else {
		found = f.inText(whole)
	}
	offset := 0
	for i, piece := range c.pieces {
		for len(found) > 0 && found[0].End <= offset {
			found = found[1:]
		}
		var own []jsontext.Edit
		for _, edit := range found {
			start := edit.Start - offset
			if start >= len(texts[i]) {
				break
			}
			if start < 0 {
				start, edit.With = 0, ""
			}
			own = append(own, jsontext.Edit{Start: start, End: min(edit.End-offset, len(texts[i])), With: edit.With})
		}
		edits, offset = append(edits, piece.Within(own)...), offset+len(texts[i])
	}
	return edits
}
