package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/trace"
)

// The prefixes by which a check names what travels beside a call's arguments.
const (
	metaPrefix   = "meta."
	headerPrefix = "header."
)

// field is a named value in a call. Its path joins the keys that lead to it with dots, and skips lists.
type field struct {
	path  string
	value gjson.Result
}

// walkFields visits each field of a JSON text, at any depth. A tool may act on either of two
// keys with one name, or on JSON that is inside a string, so it visits those too.
func walkFields(text, path string, depth int, visit func(field)) (err error) {
	if jsontext.DeeperThan(text, deepestJSON) || depth > deepestJSON {
		return errTooDeep
	}
	if gjson.Valid(text) {
		err = walkValue(gjson.Parse(text), path, depth, visit)
	}
	return err
}

func walkValue(value gjson.Result, path string, depth int, visit func(field)) (err error) {
	if value.Type == gjson.String {
		if inner := strings.TrimSpace(value.Str); inner != "" && strings.ContainsAny(inner[:1], `{["`) {
			return walkFields(inner, path, depth+1, visit)
		}
	}
	if value.Type != gjson.JSON {
		return nil
	}
	object := value.IsObject()
	value.ForEach(func(key, item gjson.Result) bool {
		below := path
		if object {
			below = strings.TrimPrefix(path+"."+key.Str, ".")
			visit(field{below, item})
		}
		err = walkValue(item, below, depth+1, visit)
		return err == nil
	})
	return err
}

// endsIn reports whether name is the last key of path, or its last few.
func endsIn(path, name string) bool { return path == name || strings.HasSuffix(path, "."+name) }

var wordBreaks = strings.NewReplacer("_", "", "-", "")

// loosely spells customer_id, customerId and CUSTOMER-ID alike, as many servers read them.
func loosely(name string) string { return wordBreaks.Replace(fold(name)) }

// fieldsNamed returns the fields of a call that a server might take for arg, and whether one is spelt just so.
func fieldsNamed(call *trace.Execution, arg string) (found []field, exact bool, err error) {
	text, prefix := string(call.Args), ""
	if name, ok := strings.CutPrefix(arg, metaPrefix); ok {
		text, prefix, arg = string(call.Meta), metaPrefix, name
	} else if name, ok := strings.CutPrefix(arg, headerPrefix); ok {
		text, prefix, arg = headerJSON(call.Header), headerPrefix, strings.ToLower(name)
	} else if slices.Contains(call.Lacks, trace.PartArgs) {
		return nil, false, errNoArgs
	}
	loose := loosely(arg)
	err = walkFields(text, "", 0, func(f field) {
		if endsIn(loosely(f.path), loose) {
			found, exact = append(found, field{prefix + f.path, f.value}), exact || endsIn(f.path, arg)
		}
	})
	return found, exact, err
}

func headerJSON(header map[string]string) string {
	var members []string
	for _, name := range slices.Sorted(maps.Keys(header)) {
		members = append(members, jsontext.Quote(name)+":"+jsontext.Quote(header[name]))
	}
	return "{" + strings.Join(members, ",") + "}"
}
