package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/offbook-dev/offbook/internal/jsontext"
)

const key = "test/0123456789+abcdef"

func knowing(patterns ...string) *Redactor {
	var compiled []*regexp.Regexp
	for _, pattern := range patterns {
		compiled = append(compiled, regexp.MustCompile(pattern))
	}
	r := New(compiled)
	r.Learn(key)
	return r
}

func TestWhereCredentialsAreFound(t *testing.T) {
	header := func(name, value string) func(*Redactor) {
		return func(r *Redactor) { r.LearnHeader(http.Header{name: {value}}) }
	}
	for name, row := range map[string]struct {
		learn  func(*Redactor)
		hidden bool
	}{
		"bearer":       {header("Authorization", "Bearer "+key), true},
		"basic":        {header("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("me:"+key))), true},
		"anthropic":    {header("X-Api-Key", key), true},
		"azure":        {header("Api-Key", key), true},
		"proxy's own":  {header("Helicone-Auth", "Bearer "+key), true},
		"cookie":       {header("Cookie", "a=b; session="+key), true},
		"set-cookie":   {header("Set-Cookie", "session="+key+"; Path=/"), true},
		"query":        {func(r *Redactor) { r.LearnQuery("alt=sse&key=test%2F0123456789%2Babcdef") }, true},
		"variable":     {func(r *Redactor) { r.LearnEnviron([]string{"GROQ_API_KEY=" + key}) }, true},
		"user agent":   {header("User-Agent", key), false},
		"idempotency":  {header("Idempotency-Key", key), false},
		"page token":   {func(r *Redactor) { r.LearnQuery("pageToken=" + key) }, false},
		"any variable": {func(r *Redactor) { r.LearnEnviron([]string{"SORT_KEY=" + key}) }, false},
	} {
		r := New(nil)
		row.learn(r)
		if got := r.Text("<" + key + ">"); (got == "<[REDACTED]>") != row.hidden {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAPlaceholderKeyIsLeftInBodies(t *testing.T) {
	r := New(nil)
	r.LearnHeader(http.Header{"Authorization": {"Bearer ollama"}})
	r.Learn("fifteen-letters")
	if body := `{"fingerprint":"fp_ollama fifteen-letters"}`; r.Body(body) != body {
		t.Errorf("got %s", r.Body(body))
	}
	if got := r.Query("alt=sse&key=short&Api-Key=x"); got != "alt=sse" {
		t.Errorf("a short key stayed in the query: %s", got)
	}
}

func TestBodies(t *testing.T) {
	r := knowing(`\d{3}-\d{4}`, `\d{16}`, `[A-Z]{8}`)
	for body, want := range map[string]string{
		"plain " + key:                                 "plain [REDACTED]",
		"url?k=test%2F0123456789%2Babcdef":             "url?k=[REDACTED]",
		`{ "e" : "bad ` + key + `", "x":"\u00e9"}`:     `{ "e" : "bad [REDACTED]", "x":"\u00e9"}`,
		`{"e":"test\/0123456789\u002babcdef"}`:         `{"e":"[REDACTED]"}`,
		`{"` + key + `":1,"ABCDEFGH":2}`:               `{"[REDACTED]":1,"ABCDEFGH":2}`,
		`{"card":4111111111111111,"n":12}`:             `{"card":0,"n":12}`,
		`{"arguments":"{\"card\":4111111111111111}"}`:  `{"arguments":"{\"card\":0}"}`,
		"event: e\ndata: {\"m\":\"555-1234\"}\n\n":     "event: e\ndata: {\"m\":\"[REDACTED]\"}\n\n",
		`[{"text":"call 555-"},{"text":"1234 now"}]`:   `[{"text":"call [REDACTED]"},{"text":" now"}]`,
		": " + key + "\n\ndata: not json 555-1234\n\n": ": [REDACTED]\n\ndata: not json [REDACTED]\n\n",
	} {
		if got := r.Body(body); got != want || r.Body(got) != got {
			t.Errorf("%s\n got %s\nthen %s\nwant %s", body, got, r.Body(got), want)
		}
	}
}

func TestAKeyIsFoundHoweverAStreamSplitsIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stream strings.Builder
		for rest := "it is " + key + key + ", ok"; rest != ""; {
			n := rapid.IntRange(0, len(rest)).Draw(t, "piece")
			stream.WriteString(`data: {"id":"x","delta":{"content":` + jsontext.Quote(rest[:n]) + "}}\n\n")
			rest = rest[n:]
		}
		var said strings.Builder
		for event := range strings.SplitSeq(strings.TrimSpace(knowing().Body(stream.String())), "\n\n") {
			var chunk struct{ Delta struct{ Content string } }
			if err := json.Unmarshal([]byte(event[len("data:"):]), &chunk); err != nil {
				t.Fatal(err)
			}
			said.WriteString(chunk.Delta.Content)
		}
		if said.String() != "it is [REDACTED][REDACTED], ok" {
			t.Fatalf("got %q", said.String())
		}
	})
}

func TestAKeyInsideALongerOne(t *testing.T) {
	r := knowing()
	r.Learn("prefix-" + key + "-suffix")
	if got := r.Text("prefix-" + key + "-suffix"); got != Placeholder {
		t.Errorf("got %s", got)
	}
}

func TestAClonesSecretsAreItsOwn(t *testing.T) {
	parent := knowing()
	child, sibling := parent.Clone(), parent.Clone()
	child.Learn("the-child-s-own-token")
	sibling.Learn("the-sibling-s-own-token")
	if got := child.Text(key + " the-child-s-own-token the-sibling-s-own-token"); got != "[REDACTED] [REDACTED] the-sibling-s-own-token" {
		t.Errorf("got %s", got)
	}
}

func FuzzBody(f *testing.F) {
	f.Add(`{"a":"`, `"}`)
	f.Add(`data: {"text":"`, "\"}\n\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		body := before + key + after
		got := knowing(`\d{3}-\d{4}`).Body(body)
		if strings.Contains(got, key) && !strings.HasSuffix(before, `\`) || jsontext.IsDocument(body) && !json.Valid([]byte(got)) {
			t.Fatalf("%q became %q", body, got)
		}
	})
}

func TestEveryFramingOfAStream(t *testing.T) {
	head, tail := `{"text":"`+key[:9]+`"}`, `{"text":"`+key[9:]+` 555-0199"}`
	for _, frame := range []string{
		"%s\n%s\n", "%s\r\n%s", "data: %s\r\rdata: %s\r\r", "\uFEFFdata: %s\n\ndata: %s\n\n", ": hi\n\ndata:%s\r\n\r\ndata:%s\r\n\r\ndata",
	} {
		want := fmt.Sprintf(frame, `{"text":"[REDACTED]"}`, `{"text":" [REDACTED]"}`)
		if got := knowing(`\d{3}-\d{4}`).Body(fmt.Sprintf(frame, head, tail)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := knowing(`\d{3}-\d{4}`).Body("id: 555-0199\nphone 555-0199\n"); got != "id: [REDACTED]\nphone [REDACTED]\n" {
		t.Errorf("text that only looks like a stream gave %q", got)
	}
}

func TestAStreamWithNothingToHideKeepsItsBytes(t *testing.T) {
	parts := []string{"data", "data:", "event:", ":", " ", "\r", "\n", "\uFEFF", `{"text": "\ud83d"}`, "[DONE]", "\xff"}
	rapid.Check(t, func(t *rapid.T) {
		body := "data:" + strings.Join(rapid.SliceOf(rapid.SampledFrom(parts)).Draw(t, "parts"), "")
		if got := knowing("absent").Body(body); got != body {
			t.Fatalf("%q became %q", body, got)
		}
	})
}
