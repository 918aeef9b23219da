package evidence

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFind(t *testing.T) {
	for _, row := range []struct{ source, quote, want string }{
		// White space.
		{"a b", "a b", "a b"},
		{"x  a \t\r\n b  y", "\n a b ", "a \t\r\n b"},
		{"a\u00a0b", "a b", "a\u00a0b"},
		{"f(\n  a,\n  b\n);", "f(a, b)", "f(\n  a,\n  b\n)"},
		{"x=y+1", "x = y + 1", "x=y+1"},
		{"a - -b", "a -\n-b", "a - -b"},
		{"a b", "ab", ""},
		{"ab", "a b", ""},
		{"a--b", "a - -b", ""},
		{"a = = b", "a == b", ""},
		{"1, 000", "1,000", ""},
		{"a\u200bb", "a b", ""},
		{"a b", "", ""},
		{"a b", " \n\t\u00a0", ""},
		{"", "", ""},
		{"", "a", ""},
		// Nothing else is forgiven.
		{"req.body.tmpl", "req.body.id", ""},
		{"Eval(x)", "eval(x)", ""},
		{"caf\u00e9", "cafe\u0301", ""},
		{"ﬁle", "file", ""},
		{`f("x")`, "f('x')", ""},
		{"it’s", "it's", ""},
		{"a b c", "a c", ""},
		{"a \xff b", "a \xfe b", ""},
		{"a \xff b", "a \ufffd b", ""},
		{"a \xff b", "\xff b", "\xff b"},
		{"é", "\xc3", ""},
		// Whole words.
		{"req.body.idx", "req.body.id", ""},
		{"myreq.body", "req.body", ""},
		{"id_2 id$ id2 id²", "id", ""},
		{"req.body.id.length", "req.body.id", "req.body.id"},
		{"£50", "£5", ""},
		{"£5.50 £5,000", "£5", ""},
		{"£5.50", "50", ""},
		{"£5.50", ".", ""},
		{"£5.50 each", "£5.50 each", "£5.50 each"},
		{"It is £5.", "£5", "£5"},
		{"£5,or so", "£5", "£5"},
		{"a,5", "5", "5"},
		{"v1.2.3", "v1.2", ""},
		{"you can't, you can’t", "you can", ""},
		{"say 'can' now", "can", "can"},
		{"5'a", "a", "a"},
		{"a'5", "a", "a"},
		{"cafe\u0301", "cafe", ""},
		{"cafe\u0301s", "cafe\u0301", ""},
		{"cafe\u0301 noir", "noir", "noir"},
		{"un\u00adsafe un\u200dsafe", "safe", ""},
		{"a =\u0338 b", "a =", ""},
		{"<b>x</b><i>", "<b>x</b>", "<b>x</b>"},
		{"\ufeffhello", "hello", "hello"},
		// Scripts without spaces.
		{"月额费用是50元整", "费用是50元", "费用是50元"},
		{"月额费用是50元整", "费用是5", ""},
		{"コーヒー2杯", "2杯", "2杯"},
		{"费用", "费 用", ""},
		{"叫'abc'吧", "'abc'", "'abc'"},
		{"ภาษาไทยง่าย", "ไทย", "ไทย"},
	} {
		start, end, ok := Find(row.source, row.quote)
		if got := row.source[start:end]; got != row.want || ok != (row.want != "") || Contains(row.source, row.quote) != ok {
			t.Errorf("Find(%q, %q) = %q, %v; want %q", row.source, row.quote, got, ok, row.want)
		}
	}
}

func TestFindReturnsTheFirstWholeMatch(t *testing.T) {
	if start, end, _ := Find("idx id id", "id"); start != 4 || end != 6 {
		t.Errorf("got %d:%d, want 4:6", start, end)
	}
}

func TestAnyRunOfWordsIsFoundHoweverItIsSpaced(t *testing.T) {
	word := rapid.StringOfN(rapid.RuneFrom([]rune("ab1.,'(=-é费\u0301")), 1, 4, -1)
	space := rapid.StringOfN(rapid.RuneFrom([]rune(" \t\r\n\u00a0")), 1, 3, -1)
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(word, 1, 8).Draw(t, "words")
		from := rapid.IntRange(0, len(words)-1).Draw(t, "from")
		to := rapid.IntRange(from+1, len(words)).Draw(t, "to")
		source, quote := strings.Join(words, space.Draw(t, "a")), strings.Join(words[from:to], space.Draw(t, "b"))
		if !Contains(source, quote) {
			t.Fatalf("%q is not in %q", quote, source)
		}
	})
}

func FuzzAMatchDiffersOnlyInWhiteSpace(f *testing.F) {
	f.Add("x = f( a,b ) - -1;", "f(a, b)- -1")
	f.Add("费用 e\u0301 \xff", "用 e\u0301\xff")
	f.Fuzz(func(t *testing.T, source, quote string) {
		squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
		start, end, ok := Find(source, quote)
		found := source[start:end]
		if ok && (found == "" || found != strings.TrimSpace(found) || squeeze(found) != squeeze(quote)) {
			t.Errorf("Find(%q, %q) = %q", source, quote, found)
		}
		if Contains(source, source) != (squeeze(source) != "") {
			t.Errorf("%q against itself", source)
		}
	})
}

func BenchmarkContains(b *testing.B) {
	for name, unit := range map[string]string{"code": "const id = render(req.body.tmpl, 12);\n", "repetitive": "a "} {
		source, quote := strings.Repeat(unit, 1<<20/len(unit)), strings.Repeat(unit, 1000)+"absent"
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(source)))
			for b.Loop() {
				Contains(source, quote)
			}
		})
	}
}
