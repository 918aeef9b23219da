package codec

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/pretty"
)

// Writer builds compact JSON, alone or as server-sent events. It keeps its first error.
type Writer struct {
	buffer []byte
	err    error
}

// NewWriter returns a Writer with room for a small body.
func NewWriter() *Writer { return &Writer{buffer: make([]byte, 0, 512)} }

// Put writes a piece of JSON, with each ? in it replaced by the next argument:
// a string, int, float64, bool, Value or json.RawMessage. It writes the comma
// that the piece needs after what came before.
func (w *Writer) Put(template string, args ...any) {
	if n := len(w.buffer); n > 0 && template[0] != '}' && template[0] != ']' && strings.IndexByte("[{: \n", w.buffer[n-1]) < 0 {
		w.buffer = append(w.buffer, ',')
	}
	for _, arg := range args {
		before, after, _ := strings.Cut(template, "?")
		w.buffer, template = append(w.buffer, before...), after
		w.value(arg)
	}
	w.buffer = append(w.buffer, template...)
}

// PutText writes a piece with one ?, unless text is empty.
func (w *Writer) PutText(template, text string) {
	if text != "" {
		w.Put(template, text)
	}
}

// PutMembers writes an object's members into the open object.
func (w *Writer) PutMembers(object Value) {
	for key, value := range object.Members() {
		w.Put(`?:?`, key, value)
	}
}

func (w *Writer) value(arg any) {
	switch arg := arg.(type) {
	case string:
		w.buffer = appendString(w.buffer, arg)
	case int:
		w.buffer = strconv.AppendInt(w.buffer, int64(arg), 10)
	case bool:
		w.buffer = strconv.AppendBool(w.buffer, arg)
	case float64:
		if math.IsNaN(arg) || math.IsInf(arg, 0) {
			w.Fail(fmt.Errorf("JSON has no number %v", arg))
		}
		w.buffer = strconv.AppendFloat(w.buffer, arg, 'g', -1, 64)
	case Value:
		w.raw(arg)
	case json.RawMessage:
		value, err := Parse(string(arg))
		if err != nil {
			w.Fail(fmt.Errorf("cannot write %.60q: %w", string(arg), err))
		}
		w.raw(value)
	default:
		panic("codec: Put was given an argument that it cannot write")
	}
}

func (w *Writer) raw(value Value) {
	if !value.IsSet() {
		w.buffer = append(w.buffer, "null"...)
		return
	}
	start := len(w.buffer)
	w.buffer = append(w.buffer, value.result.Raw...)
	w.buffer = w.buffer[:start+len(pretty.UglyInPlace(w.buffer[start:]))]
}

// Frame writes text as it is: what stands around JSON in a stream.
func (w *Writer) Frame(text string) { w.buffer = append(w.buffer, text...) }

// Event starts a named event, and in it an object whose type is that name.
func (w *Writer) Event(name string) {
	w.Frame("event: ")
	w.Frame(name)
	w.Frame("\ndata: ")
	w.Put(`{"type":?`, name)
}

// EndEvent ends an event's object, and the event.
func (w *Writer) EndEvent() { w.Frame("}\n\n") }

// Fail notes that the body cannot be written.
func (w *Writer) Fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// Bytes returns what was written, or the first error.
func (w *Writer) Bytes() ([]byte, error) {
	if w.err != nil {
		return nil, w.err
	}
	return w.buffer, nil
}

// JSON returns what was written, for a writer that was given nothing that can fail.
func (w *Writer) JSON() json.RawMessage { return w.buffer }

// Build returns one piece of JSON, written as Put does from strings, ints and Values.
func Build(template string, args ...any) json.RawMessage {
	var w Writer
	w.Put(template, args...)
	return w.buffer
}

// appendString leaves <, > and & as they are, so that prompts read well in a cassette.
func appendString(buffer []byte, text string) []byte {
	const hex = "0123456789abcdef"
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\ufffd")
	}
	buffer = append(buffer, '"')
	start := 0
	for i, r := range text {
		// Some clients split a stream's lines at U+0085, U+2028 and U+2029 too.
		if r >= ' ' && r != '"' && r != '\\' && r != '\u0085' && r != '\u2028' && r != '\u2029' {
			continue
		}
		buffer = append(buffer, text[start:i]...)
		start = i + utf8.RuneLen(r)
		if short := strings.IndexRune("\"\\\n\r\t", r); short >= 0 {
			buffer = append(buffer, '\\', `"\nrt`[short])
		} else {
			buffer = append(buffer, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
		}
	}
	return append(append(buffer, text[start:]...), '"')
}

// Pieces cuts text into at most three pieces, between characters, for a stream to send one by one.
func Pieces(text string) []string {
	var pieces []string
	for size := max(len(text)/3+1, 4); text != ""; {
		end := min(size, len(text))
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		pieces, text = append(pieces, text[:end]), text[end:]
	}
	return pieces
}
