package gemini

import (
	"regexp"

	"github.com/offbook-dev/offbook/internal/wire/codec"
)

// partialArgs is a call's arguments, or a value in them, built from pieces that each name a JSON path.
// An array's elements are kept in the order in which they arrive, never by their index.
type partialArgs struct {
	keys     []string
	children map[string]*partialArgs
	isArray  bool
	isString bool
	chars    []byte
	scalar   codec.Value
}

// pathStep matches .name, ['name'], ["name"] and [0].
var pathStep = regexp.MustCompile(`\.([^.\[]+)|\['([^']*)'\]|\["([^"]*)"\]|\[(\d+)\]`)

func (p *partialArgs) add(piece codec.Value) {
	// One step past the limit is enough for the arguments to be refused as too deep.
	for _, step := range pathStep.FindAllStringSubmatch(piece.Str("jsonPath", "json_path"), codec.MaxDepth+1) {
		key := step[1] + step[2] + step[3] + step[4]
		if p.children == nil {
			p.children, p.isArray = map[string]*partialArgs{}, step[4] != ""
		}
		if p.children[key] == nil {
			p.children[key], p.keys = &partialArgs{}, append(p.keys, key)
		}
		p = p.children[key]
	}
	if text := piece.Get("stringValue", "string_value"); text.IsString() {
		p.isString, p.chars = true, append(p.chars, text.Text()...)
	}
	p.scalar = piece.Get("numberValue", "number_value", "boolValue", "bool_value")
}

func (p *partialArgs) text() string {
	var w codec.Writer
	p.write(&w)
	return string(w.JSON())
}

func (p *partialArgs) write(w *codec.Writer) {
	switch {
	case p.isArray:
		w.Put(`[`)
		for _, key := range p.keys {
			p.children[key].write(w)
		}
		w.Put(`]`)
	case p.children != nil:
		w.Put(`{`)
		for _, key := range p.keys {
			w.Put(`?:`, key)
			p.children[key].write(w)
		}
		w.Put(`}`)
	case p.isString:
		w.Put(`?`, string(p.chars))
	default:
		w.Put(`?`, p.scalar)
	}
}
