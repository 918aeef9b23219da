package agent

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/wire/sse"
)

// webReply is a service's reply: one document, plain text, server-sent events or JSON lines.
type webReply struct {
	status      int
	contentType string
	body        string
}

// pieces returns the events or lines of a stream, or else the whole body as one.
func (r *webReply) pieces() (pieces []sse.Event) {
	body := strings.TrimPrefix(r.body, "\uFEFF")
	if strings.Contains(r.contentType, "event-stream") || strings.HasPrefix(body, "data:") || strings.HasPrefix(body, "event:") {
		for _, block := range sse.Split([]byte(body)) {
			if event, ok := sse.Parse(block); ok && string(event.Data) != "[DONE]" {
				pieces = append(pieces, event)
			}
		}
		return pieces
	}
	for line := range strings.Lines(body) {
		if jsontext.IsDocument(line) {
			pieces = append(pieces, sse.Event{Data: []byte(line)})
		} else if strings.TrimSpace(line) != "" {
			return []sse.Event{{Data: []byte(body)}}
		}
	}
	return pieces
}

// failure returns an event that is named, or has the type, "error".
func (r *webReply) failure() (string, bool) {
	for _, piece := range r.pieces() {
		if data := string(piece.Data); piece.Name == "error" || jsontext.IsDocument(data) && gjson.Get(data, "type").Str == "error" {
			return data, true
		}
	}
	return "", false
}

// answer joins what each piece has at path.
func (r *webReply) answer(path string) (answer string, found bool) {
	var text strings.Builder
	for _, piece := range r.pieces() {
		if path == "" {
			text.Write(piece.Data)
		} else if value, ok := at(piece, path); ok {
			text.WriteString(value)
			found = true
		}
	}
	if path == "" {
		return strings.TrimSuffix(strings.TrimSuffix(text.String(), "\n"), "\r"), true
	}
	return text.String(), found
}

// find returns the last value that a piece has at path.
func (r *webReply) find(path string) (string, bool) {
	for _, piece := range slices.Backward(r.pieces()) {
		if value, ok := at(piece, path); ok && value != "" {
			return value, true
		}
	}
	return "", false
}

func at(piece sse.Event, path string) (string, bool) {
	if !jsontext.IsDocument(string(piece.Data)) {
		return "", false
	}
	value := gjson.GetBytes(piece.Data, path)
	return textOf(value), value.Exists()
}
