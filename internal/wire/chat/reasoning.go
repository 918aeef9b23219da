package chat

import (
	"cmp"

	"github.com/offbook-dev/offbook/internal/wire/codec"
	"github.com/offbook-dev/offbook/kit/llm"
)

const (
	usualReasoningField = "reasoning_content"
	googleSignature     = "extra_content.google.thought_signature"
)

// reasoning gathers the members in which hosts put reasoning beside the content.
// Each host wants its own members back.
type reasoning struct {
	field   string // the member that held the text, if any did
	text    []byte
	details []*detail
	extra   codec.Value // extra_content, with Gemini's signature
}

// detail is one entry of reasoning_details, which a stream sends in pieces.
type detail struct {
	first     codec.Value
	text      []byte
	signature string
}

// add takes a delta and returns the reasoning that it adds.
func (r *reasoning) add(delta codec.Value, whole bool) string {
	var text, detailed string
	for key, value := range delta.Members() {
		switch key {
		case usualReasoningField, "reasoning", "reasoning_text":
			// Hosts that send several of these repeat the same text.
			if text == "" && value.Text() != "" {
				text, r.field = value.Text(), cmp.Or(r.field, key)
			}
		case "reasoning_details":
			detailed = r.addDetails(value, whole)
		case "extra_content":
			if value.IsObject() && !r.extra.Get("google.thought_signature").IsSet() {
				r.extra = value
			}
		}
	}
	text = cmp.Or(text, detailed)
	r.text = append(r.text, text...)
	return text
}

func (r *reasoning) addDetails(details codec.Value, whole bool) string {
	var added []byte
	for piece := range details.Items() {
		if !piece.IsObject() {
			continue
		}
		if whole || len(r.details) == 0 || !r.details[len(r.details)-1].goesOnIn(piece) {
			r.details = append(r.details, &detail{first: piece})
		}
		last, text := r.details[len(r.details)-1], piece.Str("text", "summary")
		last.text, added = append(last.text, text...), append(added, text...)
		last.signature = cmp.Or(piece.Str("signature"), last.signature)
	}
	return string(added)
}

func (d *detail) goesOnIn(piece codec.Value) bool {
	signedTwice := d.signature != "" && piece.Str("text", "summary") != ""
	return !signedTwice && !piece.Get("data").IsSet() &&
		piece.Str("type") == d.first.Str("type") && piece.Count("index") == d.first.Count("index")
}

func (d *detail) write(w *codec.Writer) {
	textField := "text"
	if d.first.Str("type") == "reasoning.summary" {
		textField = "summary"
	}
	w.Put(`{`)
	for key, value := range d.first.Members() {
		if key != textField && key != "signature" {
			w.Put(`?:?`, key, value)
		}
	}
	if len(d.text) > 0 || d.first.Get(textField).IsSet() {
		w.Put(`?:?`, textField, string(d.text))
	}
	w.PutText(`"signature":?`, d.signature)
	w.Put(`}`)
}

func (r *reasoning) appendTo(parts []llm.Part) []llm.Part {
	if len(r.details) == 0 && !r.extra.IsSet() && (r.field == "" || r.field == usualReasoningField) {
		return codec.AppendText(parts, llm.PartReasoning, string(r.text))
	}
	part := llm.Part{Kind: llm.PartReasoning, Text: string(r.text), Signature: r.extra.Str("google.thought_signature")}
	var w codec.Writer
	w.Put(`{`)
	if r.field != "" {
		w.Put(`?:?`, r.field, part.Text)
	}
	if len(r.details) > 0 {
		w.Put(`"reasoning_details":[`)
		for _, d := range r.details {
			d.write(&w)
			part.Signature = cmp.Or(part.Signature, d.signature, d.first.Str("data"))
		}
		w.Put(`]`)
	}
	if r.extra.IsSet() {
		w.Put(`"extra_content":?`, r.extra)
	}
	w.Put(`}`)
	part.Native = Dialect.Keep(w.JSON())
	return append(parts, part)
}
