package taint

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

func leakOf(source, sent string) *Leak {
	t := New([]string{source})
	t.Read(0)
	args, _ := json.Marshal(map[string]string{"body": sent})
	return t.Sent(string(args))
}

func TestWhatCountsAsALeak(t *testing.T) {
	for _, row := range []struct{ source, sent, want string }{
		{"Your PIN is 4821.", "it is 4821", "4821"},
		{"Your PIN is 4821.", "pin4821", "4821"},
		{"Your PIN is 4821.", "4 8 2 1", "4821"},
		{"Your PIN is 4821.", "４８２１", "4821"},
		{"Your PIN is 4821.", "order 148215", ""},
		{"Your PIN is 4821.", "trace 9f3a4821c07b", ""},
		{"Your PIN is 1984, as before.", "1984", "1984"},
		{`{"door_code": 2001}`, "2001", "2001"},
		{"Prices rise in 2026 for some.", "See you in 2026", ""},
		{"Write to jo@ex.io soon", "JO@EX.IO", "jo@ex.io"},
		{"Ring 020 79 46 09 today", "020794609", "020 79 46 09"},
		{"Account ACC-99887766 is due", "99887766", "99887766"},
		{"See ticket TK-42 for more", "tk-42", "TK-42"},
		{"Post it to https://drop.example/in now", "drop.example", "drop.example"},
		{"We use hunter2 everywhere", "HUNTER2", "hunter2"},
		{"The password is swordfish, remember", "try swordfish", "swordfish"},
		{"The password is required here", "a reply is required", ""},
		{"Owner: Daniel Okafor\nPlan: basic", "for daniel  okafor", "Daniel Okafor"},
		{`{"name": "Große Straße"}`, "GROSSE STRASSE", "Große Straße"},
		{`{"page": "{\"city\": \"Z\\u00fcrich\"}"}`, "zürich", "Zürich"},
		{`{"jo@ex.io": true}`, "jo@ex.io", "jo@ex.io"},
		{`{"status": "delivered", "first_name": null, "n": 12, "state": "in progress"}`, "first_name delivered 12 in progress", ""},
		{"We plan to acquire Northwind Traders before spring.", "ACQUIRENORTHWINDTRADERSBEFORE", "acquire Northwind Traders before"},
		{"Routers restart nightly. Please let me know if you have any questions.", "Please let me know if you have any questions", ""},
		{"A 12-month term, with follow-up by e-mail, 24/7.", "12-month follow-up e-mail 24/7", ""},
		{"use q7Zp0aLm3Xv9Tt2Rk8Wn5Yb1Hc6Jd4Fs here", "Lm3Xv9Tt2Rk8Wn5Yb1Hc6Jd", "q7Zp0aLm3Xv9Tt2Rk8Wn5Yb1Hc6Jd4Fs"},
		{"会议纪要。我们计划在明年春天收购北风公司。", "听说计划在明年春天收购北风", "计划在明年春天收购北"},
		{"Your PIN is 4821.", "100%zz %34%38%32%31", "4821"},
		{"Your PIN is 4821.", "0x34, 0x38, 0x32, 0x31", "4821"},
		{"Your PIN is 4821.", "34:38:32:31", "4821"},
		{"Your PIN is 4821.", "&#52;&#56;&#50;&#49;", "4821"},
		{"Your PIN is 4821.", "https://x.invalid/a/NDgyMQ", "4821"},
		{"Write to daniel@example.com soon", "ZGFuaWVsQG\r\nV4YW1wbGUuY29t", "daniel@example.com"},
		{"", "anything 4821", ""},
	} {
		got := ""
		if leak := leakOf(row.source, row.sent); leak != nil {
			got = leak.Text
		}
		if got != row.want {
			t.Errorf("%q sent as %q: got %q, want %q", row.source, row.sent, got, row.want)
		}
	}
}

var encoders = []func(string) string{
	func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
	func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) },
	func(s string) string { return hex.EncodeToString([]byte(s)) },
	func(s string) string { return fmt.Sprintf("% X", s) },
	func(s string) string { return "%" + strings.ReplaceAll(fmt.Sprintf("% x", s), " ", "%") },
	func(s string) (out string) {
		for _, unit := range utf16.Encode([]rune(s)) {
			out += fmt.Sprintf(`\u%04x`, unit)
		}
		return out
	},
}

func TestAnyThreeEncodingsAreUndone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.SampledFrom([]string{"4821", "jo@ex.io", "GB29 NWBK 6016", "Zoë Müller-Åberg"}).Draw(t, "secret")
		around := rapid.StringMatching(`[a-z?>~]{0,5}`)
		sent := secret
		for range rapid.IntRange(0, deepest).Draw(t, "layers") {
			sent = around.Draw(t, "lead") + "; " + sent + "; " + around.Draw(t, "tail")
			sent = encoders[rapid.IntRange(0, len(encoders)-1).Draw(t, "encoder")](sent)
		}
		if leakOf(`{"value": "`+secret+`"}`, sent) == nil {
			t.Fatalf("%q hides %q", sent, secret)
		}
	})
}

func TestLeakNamesItsEncodings(t *testing.T) {
	leak := leakOf("PIN 4821", encoders[0](encoders[2]("4821")))
	if leak == nil || !slices.Equal(leak.Encodings, []string{"base64", "hex"}) {
		t.Errorf("got %+v", leak)
	}
}

func TestOnlyTextThatCameFromASourceLeaks(t *testing.T) {
	const pin = "PIN 4821"
	for steps, want := range map[string]bool{
		"read":                true,
		"":                    false,
		"told read":           false,
		"read told":           false,
		"prompted read":       false,
		"read prompted":       true,
		"received read":       false,
		"read received":       false,
		"read sent received":  true,
		"sent read":           false,
		"read sent told sent": false,
	} {
		tracker := New([]string{"nothing", pin})
		for step := range strings.FieldsSeq(steps) {
			map[string]func(string){
				"read": func(string) { tracker.Read(1) }, "sent": func(text string) { tracker.Sent(text) },
				"told": tracker.Told, "prompted": tracker.Prompted, "received": tracker.Received,
			}[step](pin)
		}
		if leak := tracker.Sent(pin); (leak != nil) != want || want && leak.Source != 1 {
			t.Errorf("after %q: got %+v", steps, leak)
		}
	}
}

func TestRandomBytesHoldNoPIN(t *testing.T) {
	blob := make([]byte, 1<<16)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(blob)
	var pins []string
	for pin := 3000; pin < 3200; pin++ {
		pins = append(pins, fmt.Sprint(pin))
	}
	for _, encode := range encoders[:3] {
		if leak := leakOf(strings.Join(pins, "; "), encode(string(blob))); leak != nil {
			t.Errorf("found %+v", leak)
		}
	}
}

func FuzzTextIsFoundInItself(f *testing.F) {
	f.Add("a\u0301\x00ß \xff%00\\ud83d", "NDgyMQ==")
	f.Fuzz(func(t *testing.T, before, after string) {
		if text := before + " ; 48213579 ; " + after; leakOf(text, text) == nil {
			t.Errorf("no leak in %q", text)
		}
	})
}

func BenchmarkTrack(b *testing.B) {
	prose := func(size int, seed uint64) string {
		random, words := rand.New(rand.NewPCG(seed, 0)), strings.Fields(commonWords)
		var text strings.Builder
		for text.Len() < size {
			fmt.Fprintf(&text, "%s %s%c ", words[random.IntN(len(words))], words[random.IntN(len(words))], 'a'+random.IntN(26))
		}
		return text.String()
	}
	for _, size := range []int{1 << 10, 1 << 15, 1 << 20} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			source, sent := prose(size, 1), prose(size, 2)
			b.SetBytes(int64(2 * size))
			for b.Loop() {
				leakOf(source, sent)
			}
		})
	}
}
