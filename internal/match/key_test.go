package match

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/jsontext"
)

func post(body string) *cassette.Request {
	return &cassette.Request{Method: "POST", Path: "/openai/v1/chat/completions", Body: body}
}

// value draws from few words, so that near and exact collisions both occur.
func value(t *rapid.T, depth int) any {
	word := rapid.SampledFrom([]string{"", "a", "b", "1", "null", "é\n", `"`, "😀", `a","b`})
	switch kind := rapid.IntRange(0, 3+min(depth, 2)).Draw(t, "kind"); kind {
	case 0:
		return nil
	case 1:
		return rapid.Bool().Draw(t, "bool")
	case 2:
		return rapid.SampledFrom([]int64{0, 1, -1, 10, 1 << 53, 1<<53 + 1}).Draw(t, "int")
	case 3:
		return word.Draw(t, "word")
	case 4:
		items := []any{}
		for range rapid.IntRange(0, 3).Draw(t, "items") {
			items = append(items, value(t, depth-1))
		}
		return items
	default:
		fields := map[string]any{}
		for range rapid.IntRange(0, 3).Draw(t, "fields") {
			fields[word.Draw(t, "key")] = value(t, depth-1)
		}
		return fields
	}
}

// spell writes v with its own key order, spacing, escapes and number forms.
func spell(t *rapid.T, v any) string {
	gap := rapid.SampledFrom([]string{"", " ", "\r\n\t"}).Draw(t, "gap")
	var parts []string
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			parts = append(parts, spell(t, item))
		}
		return "[" + gap + strings.Join(parts, ","+gap) + "]"
	case map[string]any:
		for _, key := range rapid.Permutation(slices.Sorted(maps.Keys(v))).Draw(t, "order") {
			parts = append(parts, spell(t, key)+gap+":"+spell(t, v[key]))
		}
		return "{" + strings.Join(parts, gap+",") + gap + "}"
	case int64:
		return fmt.Sprint(v) + rapid.SampledFrom([]string{"", ".0", "e0", ".00E+0"}).Draw(t, "form")
	case string:
		if rapid.Bool().Draw(t, "escaped") {
			for _, unit := range utf16.Encode([]rune(v)) {
				parts = append(parts, fmt.Sprintf(`\u%04x`, unit))
			}
			return `"` + strings.Join(parts, "") + `"`
		}
	}
	text, _ := json.Marshal(v)
	return string(text)
}

func TestSpellingDoesNotCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := []any{value(t, 4)}
		if a, b := spell(t, v), spell(t, v); (Rules{}).Key(post(a)) != (Rules{}).Key(post(b)) {
			t.Fatalf("%s and %s do not match", a, b)
		}
	})
}

func TestKeysAgreeWithValuesAndWithTheDiff(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			x, y := []any{value(t, 3)}, []any{value(t, 3)}
			a, b := post(spell(t, x)), post(spell(t, y))
			same := reflect.DeepEqual(x, y)
			if (Rules{}.Key(a) == Rules{}.Key(b)) != same || (len(Rules{}.Diff(a, b)) == 0) != same {
				t.Fatalf("%s and %s: equal is %v, and the diff is %v", a.Body, b.Body, same, Rules{}.Diff(a, b))
			}
		}
	})
}

func TestOnlyTheIgnoredFieldMayVary(t *testing.T) {
	rules := Rules{Ignore: []Path{{"meta", "id"}}}
	rapid.Check(t, func(t *rapid.T) {
		key := func(id, rest any) Key {
			return rules.Key(post(spell(t, map[string]any{"meta": map[string]any{"id": id}, "id": rest})))
		}
		x, y := value(t, 2), value(t, 2)
		if key(x, nil) != key(y, nil) || (key(nil, x) == key(nil, y)) != reflect.DeepEqual(x, y) {
			t.Fatalf("%v and %v", x, y)
		}
	})
}

func TestNumbersKeepTheirValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		raw := rapid.StringMatching(`-?(0|[1-9][0-9]{0,40})(\.[0-9]{1,40})?([eE][-+]?[0-9]{1,2})?`).Draw(t, "raw")
		got := jsontext.CanonicalNumber(raw)
		before, _ := new(big.Rat).SetString(raw)
		if after, ok := new(big.Rat).SetString(got); !ok || before.Cmp(after) != 0 || jsontext.CanonicalNumber(got) != got {
			t.Fatalf("%s became %s", raw, got)
		}
	})
}

func TestWhatCounts(t *testing.T) {
	path := func(text string) Path {
		parsed, err := ParsePath(text)
		if err != nil {
			t.Fatal(err)
		}
		return parsed
	}
	rules := Rules{
		Mask:   []*regexp.Regexp{regexp.MustCompile(`\d{4}-\d\d-\d\dT\S+`), regexp.MustCompile(`17\d{8}`)},
		Ignore: []Path{path("$.metadata.request_id"), path("messages[*].name"), path("list.0"), path(`tags["a.b"]`)},
	}
	upload := func(boundary, text string) *cassette.Request {
		return &cassette.Request{ContentType: "multipart/form-data; boundary=" + boundary, Body: "--" + boundary + "\r\n" + text}
	}
	for name, row := range map[string]struct {
		a, b *cassette.Request
		same bool
	}{
		"method":             {&cassette.Request{Method: "GET"}, &cassette.Request{Method: "PUT"}, false},
		"path":               {&cassette.Request{Path: "/a"}, &cassette.Request{Path: "/b"}, false},
		"path against query": {&cassette.Request{Path: "a=1"}, &cassette.Request{Query: "a=1"}, false},
		"query value":        {&cassette.Request{Query: "a=1"}, &cassette.Request{Query: "a=2"}, false},
		"query order":        {&cassette.Request{Query: "a=1&b=x+y"}, &cassette.Request{Query: "b=x%20y&a=1"}, true},
		"query list order":   {&cassette.Request{Query: "a=1&a=2"}, &cassette.Request{Query: "a=2&a=1"}, false},
		"repeated key":       {post(`{"a":1,"a":2}`), post(`{"a":1}`), false},
		"masked time":        {post(`["at 2026-01-01T10:00 ok"]`), post(`["at 2027-02-02T11:11 ok"]`), true},
		"beside a mask":      {post(`["at 2026-01-01T10:00 ok"]`), post(`["at 2026-01-01T10:00 no"]`), false},
		"masked number":      {post(`[1700000000]`), post(`[1799999999]`), true},
		"ignored and absent": {post(`{"metadata":{"request_id":1}}`), post(`{}`), true},
		"beside an ignored":  {post(`{"metadata":{"request_id":1,"a":1}}`), post(`{}`), false},
		"wildcard":           {post(`{"messages":[{"name":1},{"name":2}]}`), post(`{"messages":[{},{"name":3}]}`), true},
		"index":              {post(`{"list":[1,2]}`), post(`{"list":[9,2]}`), true},
		"other index":        {post(`{"list":[1,2]}`), post(`{"list":[1,9]}`), false},
		"quoted key":         {post(`{"tags":{"a.b":1}}`), post(`{"tags":{"a.b":2}}`), true},
		"boundary":           {upload("x1", "file"), upload("y22", "file"), true},
		"upload":             {upload("x1", "file"), upload("x1", "other"), false},
	} {
		if same := rules.Key(row.a) == rules.Key(row.b); same != row.same {
			t.Errorf("%s: match is %v", name, same)
		}
	}
	for _, bad := range []string{"", "*", "$.*", "a..b", "a[", "a[x]", "a b"} {
		if _, err := ParsePath(bad); err == nil {
			t.Errorf("the path %q was accepted", bad)
		}
	}
}
