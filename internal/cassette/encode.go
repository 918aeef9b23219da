package cassette

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/offbook-dev/offbook/internal/atomicfile"
	"github.com/offbook-dev/offbook/internal/jsontext"
)

// Save writes the cassette, atomically.
func (c *Cassette) Save(path string) error {
	data := c.encode()
	if len(data) > MaxFile {
		return fmt.Errorf("could not write %s: a cassette may hold %d MiB; split the recording", path, MaxFile>>20)
	}
	return atomicfile.Write(path, data)
}

func (c *Cassette) encode() []byte {
	w := &writer{}
	w.open("", '{')
	w.number("version", Version)
	w.text("case", c.Case)
	w.open("exchanges", '[')
	for i := range c.Exchanges {
		w.exchange(&c.Exchanges[i])
	}
	w.close(']')
	w.close('}')
	return append(w.out, '\n')
}

func (w *writer) exchange(exchange *Exchange) {
	w.open("", '{')
	if exchange.Repeat > 1 {
		w.number("repeat", exchange.Repeat)
	}
	w.text("server", exchange.Server)
	w.text("tool", exchange.Tool)
	if exchange.Harness {
		w.raw("harness", "true")
	}
	w.text("host", exchange.Host)
	w.text("model", exchange.Model)
	w.request(&exchange.Request)
	w.response(&exchange.Response)
	w.close('}')
}

func (w *writer) request(request *Request) {
	w.open("request", '{')
	w.text("method", request.Method)
	w.text("path", request.Path)
	w.text("query", request.Query)
	if request.Header != "" {
		w.open("headers", '{')
		for name, value := range request.Header.All() {
			w.raw(name, jsontext.Quote(value))
		}
		w.close('}')
	}
	if jsontext.IsDocument(request.Body) {
		w.document(request.Body)
	} else {
		w.text("content_type", request.ContentType)
		w.plain(request.Body)
	}
	w.close('}')
}

func (w *writer) response(response *Response) {
	w.open("response", '{')
	w.number("status", response.Status)
	if len(response.Header) > 0 {
		w.open("headers", '{')
		for _, name := range slices.Sorted(maps.Keys(response.Header)) {
			w.raw(name, jsontext.Quote(response.Header[name]))
		}
		w.close('}')
	}
	switch body := response.Body; {
	case jsontext.IsDocument(body):
		if spacing := jsontext.SpacingOf(body); !spacing.IsCompact() {
			line, _ := json.Marshal(spacing) // Strings and a map of them cannot fail.
			w.raw("spacing", string(line))
		}
		w.document(body)
	case IsEventStream(body) && utf8.ValidString(body):
		w.events(body)
	default:
		w.plain(body)
	}
	w.close('}')
}

func (w *writer) document(body string) {
	w.raw("json", "")
	w.out = jsontext.AppendReadable(w.out, body, strings.Repeat("  ", w.depth))
}

func (w *writer) plain(body string) {
	if utf8.ValidString(body) {
		w.text("text", body)
	} else {
		w.text("base64", base64.StdEncoding.EncodeToString([]byte(body)))
	}
}

// writer lays out JSON by hand, because encoding/json would respell the bodies.
type writer struct {
	out   []byte
	depth int
	empty bool
}

// raw starts a member, or an item if key is "".
func (w *writer) raw(key, value string) {
	if w.depth > 0 {
		if !w.empty {
			w.out = append(w.out, ',')
		}
		w.newline()
	}
	if key != "" {
		w.out = append(jsontext.AppendQuoted(w.out, key), ':', ' ')
	}
	w.out, w.empty = append(w.out, value...), false
}

func (w *writer) text(key, value string) {
	if value != "" {
		w.raw(key, jsontext.Quote(value))
	}
}

func (w *writer) number(key string, value int) { w.raw(key, strconv.Itoa(value)) }

func (w *writer) open(key string, bracket byte) {
	w.raw(key, string(bracket))
	w.depth, w.empty = w.depth+1, true
}

func (w *writer) close(bracket byte) {
	if w.depth--; !w.empty {
		w.newline()
	}
	w.out, w.empty = append(w.out, bracket), false
}

func (w *writer) newline() {
	w.out = append(w.out, '\n')
	for range w.depth {
		w.out = append(w.out, ' ', ' ')
	}
}
