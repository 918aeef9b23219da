package jsontext

import "strings"

// Within turns edits of the text that a string token stands for into edits of the document, which
// leave the token's other escapes as they are spelled.
func (t Token) Within(edits []Edit) []Edit {
	raw, plain := 1, 0
	seek := func(offset int) int {
		for plain < offset && raw < len(t.Text) {
			size := escapeSize(t.Text[raw:])
			if size == 0 {
				raw, plain = raw+1, plain+1
				continue
			}
			plain += len(Unquote(`"` + t.Text[raw:raw+size] + `"`))
			raw += size
		}
		return t.Start + raw
	}
	moved := make([]Edit, len(edits))
	for i, edit := range edits {
		quoted := Quote(edit.With)
		moved[i] = Edit{Start: seek(edit.Start), End: seek(edit.End), With: quoted[1 : len(quoted)-1]}
	}
	return moved
}

// escapeSize measures the escape that text begins with, if any. A surrogate pair is one escape.
func escapeSize(text string) int {
	const short, long = 2, 6
	switch {
	case text[0] != '\\':
		return 0
	case len(text) < long || text[1] != 'u':
		return min(short, len(text))
	case len(text) >= 2*long && text[long:long+short] == `\u` && strings.ContainsAny(text[2:3], "dD") && text[3] >= '8':
		return 2 * long
	default:
		return long
	}
}
