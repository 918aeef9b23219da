package redact

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/jsontext"
)

// Exchange returns a copy that is fit to store.
func (r *Redactor) Exchange(exchange cassette.Exchange) cassette.Exchange {
	exchange.Host, exchange.Model, exchange.Tool = r.Secrets(exchange.Host), r.Secrets(exchange.Model), r.Text(exchange.Tool)
	exchange.Request = r.Request(exchange.Request)
	exchange.Response.Body = r.Body(exchange.Response.Body)
	exchange.Response.Header = maps.Clone(exchange.Response.Header)
	for name, value := range exchange.Response.Header {
		if address, query, ok := strings.Cut(value, "?"); ok {
			value = address + "?" + r.Query(query)
		}
		exchange.Response.Header[name] = r.Secrets(value)
	}
	return exchange
}

// Request returns a request as it is stored and matched.
func (r *Redactor) Request(request cassette.Request) cassette.Request {
	if request.Query != "" {
		request.Query = r.Query(request.Query)
	}
	request.Path, request.Body = r.Text(request.Path), r.Body(request.Body)
	request.Header = request.Header.Map(r.Text)
	return request
}

// Body redacts JSON, a stream of events or plain text. JSON stays valid, and all else in it stays as it is.
func (r *Redactor) Body(body string) string {
	switch {
	case cassette.IsEventStream(body), isJSONLines(body):
		return r.stream(body)
	case len(r.patterns) == 0 && !r.mayHoldSecret(body):
		return body
	case jsontext.IsDocument(body):
		return r.document(body)
	default:
		return r.Text(body)
	}
}

// mayHoldSecret is the quick look that spares most bodies from being parsed.
func (r *Redactor) mayHoldSecret(body string) bool {
	// Escapes can hide a secret, and a list is how Gemini streams without events.
	return strings.Contains(body, `\u00`) || strings.Contains(body, `\/`) ||
		strings.HasPrefix(body, "[") || len(r.find(body, nil)) > 0
}

func (r *Redactor) document(text string) string {
	if text[0] == '[' {
		text = r.acrossPieces(text, []span{{0, len(text)}})
	}
	var edits []jsontext.Edit
	for scalar := range jsontext.Scalars(text) {
		if with := r.scalar(scalar); with != scalar.Text {
			edits = append(edits, jsontext.Edit{Start: scalar.Start, End: scalar.End(), With: with})
		}
	}
	return jsontext.Apply(text, edits)
}

func (r *Redactor) scalar(scalar jsontext.Scalar) string {
	if !scalar.IsString() {
		// A client expects a number here, so a number must stay.
		if r.Text(scalar.Text) == Placeholder {
			return "0"
		}
		return scalar.Text
	}
	plain := jsontext.Unquote(scalar.Text)
	var clean string
	switch {
	case scalar.IsKey:
		clean = r.Secrets(plain)
	case jsontext.IsDocument(plain): // such as a tool's arguments
		clean = r.document(plain)
	default:
		clean = r.Text(plain)
	}
	if clean == plain {
		return scalar.Text
	}
	return jsontext.Quote(clean)
}

// stream first looks across events, since a model writes a key a few letters at a time.
func (r *Redactor) stream(body string) string {
	var documents []span
	at := 0
	for line := range lines(body) {
		if field, value := splitField(line); jsontext.IsDocument(value) {
			documents = append(documents, span{at + len(field), at + len(line)})
		}
		at += len(line)
	}
	var out strings.Builder
	for line := range lines(r.acrossPieces(body, documents)) {
		field, value := splitField(line)
		out.WriteString(field)
		switch text := strings.TrimRight(value, "\r\n"); {
		case jsontext.IsDocument(value):
			out.WriteString(r.document(value))
		case strings.HasSuffix(field, "event:"), strings.TrimSpace(text) == "[DONE]":
			out.WriteString(r.Secrets(value))
		default:
			out.WriteString(r.Text(text) + value[len(text):])
		}
	}
	return out.String()
}

// lines yields each line with its end, which in a stream may be a lone CR.
func lines(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			size := len(rest)
			if end := strings.IndexAny(rest, "\r\n"); end >= 0 {
				size = end + 1
			}
			if !yield(rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// splitField takes the framing of a server-sent event off a line, if it has any.
func splitField(line string) (field, value string) {
	for _, name := range [...]string{"data:", "event:", "id:", "retry:", ":"} {
		if value, ok := strings.CutPrefix(strings.TrimPrefix(line, "\uFEFF"), name); ok {
			return line[:len(line)-len(value)], value
		}
	}
	return "", line
}

// isJSONLines tells a stream with a document on each line, such as Ollama's.
func isJSONLines(body string) bool {
	first, rest, _ := strings.Cut(body, "\n")
	return strings.HasPrefix(rest, "{") && jsontext.IsDocument(first)
}

// deltaKeys hold the text that providers stream in pieces.
var deltaKeys = []string{
	`"content"`, `"text"`, `"delta"`, `"arguments"`, `"partial_json"`, `"thinking"`, `"reasoning"`,
	`"reasoning_content"`, `"refusal"`, `"summary"`, `"transcript"`, `"token"`, `"stringValue"`,
	`"response"`,
}

// acrossPieces joins the strings under each delta key, and cuts what it finds from the pieces that hold it.
func (r *Redactor) acrossPieces(body string, documents []span) string {
	pieces := map[string][]jsontext.Token{}
	for _, document := range documents {
		for scalar := range jsontext.Scalars(body[document.start:document.end]) {
			if scalar.IsString() && !scalar.IsKey && slices.Contains(deltaKeys, scalar.Key) {
				scalar.Start += document.start
				pieces[scalar.Key] = append(pieces[scalar.Key], scalar.Token)
			}
		}
	}
	var edits []jsontext.Edit
	for _, tokens := range pieces {
		edits = append(edits, r.cutPieces(tokens)...)
	}
	slices.SortFunc(edits, func(a, b jsontext.Edit) int { return a.Start - b.Start })
	return jsontext.Apply(body, edits)
}

func (r *Redactor) cutPieces(tokens []jsontext.Token) (edits []jsontext.Edit) {
	var whole strings.Builder
	for _, token := range tokens {
		whole.WriteString(jsontext.Unquote(token.Text))
	}
	spans := r.find(whole.String(), r.patterns)
	offset := 0
	for _, token := range tokens {
		for len(spans) > 0 && spans[0].end <= offset {
			spans = spans[1:]
		}
		piece := jsontext.Unquote(token.Text)
		if clean := cutPiece(piece, offset, spans); clean != piece {
			edits = append(edits, jsontext.Edit{Start: token.Start, End: token.End(), With: jsontext.Quote(clean)})
		}
		offset += len(piece)
	}
	return edits
}
