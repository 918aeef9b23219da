package match

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/jsontext"
)

// canonical writes a document with sorted keys, no spacing, and one spelling of each string and number.
func (z *normalizer) canonical(document string) string {
	return string(z.appendValue(make([]byte, 0, len(document)), gjson.Parse(document), z.ignored(document)))
}

func (z *normalizer) appendValue(out []byte, value gjson.Result, ignore []Path) []byte {
	switch {
	case value.IsObject():
		return z.appendObject(out, value, ignore)
	case value.IsArray():
		return z.appendArray(out, value, ignore)
	case value.Type == gjson.String:
		return jsontext.AppendQuoted(out, z.text(value.Str))
	case value.Type == gjson.Number && z.mask(value.Raw) == masked:
		return jsontext.AppendQuoted(out, masked)
	case value.Type == gjson.Number && z.shape(value.Raw) == bound:
		return jsontext.AppendQuoted(out, z.unbind(value.Raw))
	case value.Type == gjson.Number:
		return append(out, jsontext.CanonicalNumber(value.Raw)...)
	default:
		return append(out, value.Raw...)
	}
}

func (z *normalizer) appendObject(out []byte, object gjson.Result, ignore []Path) []byte {
	type member struct{ key, shape, raw string }
	members := make([]member, 0, 8)
	object.ForEach(func(key, value gjson.Result) bool {
		members = append(members, member{key.Str, z.shape(key.Str), value.Raw})
		return true
	})
	slices.SortStableFunc(members, func(a, b member) int { return strings.Compare(a.shape, b.shape) })

	out = append(out, '{')
	open := len(out)
	for _, m := range members {
		below, ignored := descend(ignore, m.key)
		if ignored {
			continue
		}
		before := len(out)
		if before > open {
			out = append(out, ',')
		}
		out = append(jsontext.AppendQuoted(out, z.unbind(m.key)), ':')
		valueStart := len(out)
		out = z.appendValue(out, gjson.Parse(m.raw), below)
		// An object that is there only to hold an ignored field counts as absent.
		if len(below) > 0 && string(out[valueStart:]) == "{}" {
			out = out[:before]
		}
	}
	return append(out, '}')
}

func (z *normalizer) appendArray(out []byte, array gjson.Result, ignore []Path) []byte {
	out = append(out, '[')
	index := 0
	array.ForEach(func(_, item gjson.Result) bool {
		if index > 0 {
			out = append(out, ',')
		}
		if below, ignored := descendIndex(ignore, index); ignored {
			out = jsontext.AppendQuoted(out, masked)
		} else {
			out = z.appendValue(out, item, below)
		}
		index++
		return true
	})
	return append(out, ']')
}

// shape is a text without its ids, which are not gathered.
func (z *normalizer) shape(text string) string {
	gathered := len(z.ids)
	text = z.unbind(text)
	z.ids = z.ids[:gathered]
	return text
}
