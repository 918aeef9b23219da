package cassette

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/wire/sse"
)

// IsEventStream tells server-sent events by their first line, since hosts mislabel them.
func IsEventStream(body string) bool {
	body = strings.TrimLeft(body, "\uFEFF\r\n")
	for _, start := range [...]string{"data:", "event:", "id:", "retry:", ":"} {
		if strings.HasPrefix(body, start) {
			return true
		}
	}
	return false
}

// event is the usual shape of a block: a name or none, and one line of JSON.
type event struct{ name, data, pad string }

func (e event) block(newline string) string {
	block := "data: " + e.data + e.pad + newline + newline
	if e.name != "" {
		return "event: " + e.name + newline + block
	}
	return block
}

// events writes one block a line. One of an unusual shape is kept whole, as a string.
func (w *writer) events(body string) {
	newline := "\n"
	if strings.Contains(body, "\r\n\r\n") {
		newline = "\r\n"
		w.text("newline", newline)
	}
	w.open("events", '[')
	for _, block := range sse.Split([]byte(body)) {
		w.raw("", eventLine(block, newline))
	}
	w.close(']')
}

func eventLine(block []byte, newline string) string {
	parsed, _ := sse.Parse(block)
	data := strings.TrimRight(string(parsed.Data), " \t")
	e := event{name: parsed.Name, data: data, pad: string(parsed.Data[len(data):])}
	if e.block(newline) != string(block) || !jsontext.IsDocument(data) || strings.ContainsAny(data, "\r\n") || data[0] <= ' ' {
		return jsontext.Quote(string(block))
	}
	line := "{"
	if e.name != "" {
		line += `"event": ` + jsontext.Quote(e.name) + ", "
	}
	line += `"data": ` + data
	if e.pad != "" {
		line += `, "pad": ` + jsontext.Quote(e.pad)
	}
	return line + "}"
}

func (r *reader) events(list gjson.Result, newline string) string {
	var body strings.Builder
	r.items(list, func(item gjson.Result) {
		if item.Type == gjson.String {
			body.WriteString(item.Str)
			return
		}
		var e event
		r.members(item, func(key string, value gjson.Result) bool {
			switch key {
			case "event":
				e.name = r.text(value)
			case "data":
				// A formatter may have spread it over lines, which would end the event early.
				if e.data = r.document(value); strings.ContainsAny(e.data, "\r\n") {
					e.data = jsontext.Respace(e.data, jsontext.Spacing{})
				}
			case "pad":
				e.pad = r.text(value)
			default:
				return false
			}
			return true
		})
		r.require(item, e.data != "", `an event needs "data"`)
		body.WriteString(e.block(newline))
	})
	return body.String()
}
