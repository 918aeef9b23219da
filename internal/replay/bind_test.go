package replay_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/match"
)

func docs(t *testing.T) match.Rules {
	t.Helper()
	return parse(t, match.Written{Bind: []string{`\bdoc-\w+`, `\b9\d{5,}`}, IgnoreResults: []string{"bash"}})
}

func TestPairsAreOneToOne(t *testing.T) {
	p := play(docs(t), exchange(post(`["doc-a","doc-b"]`), "doc-b doc-own doc-a"), exchange(post(`{"move":["doc-a","doc-b"]}`), "moved"),
		exchange(post(`{"new":"doc-c"}`), "doc-c"), exchange(post(`{"use":"doc-own"}`), "used"), exchange(post(`{"twice":"doc-d doc-d"}`), ""))
	wantMiss(t, p, post(`["doc-x","doc-x"]`), "has the id doc-x again, where the recording has a new one")
	wantMiss(t, p, post(`["<id>","doc-x"]`), "in the place of an id")
	wantMiss(t, p, post(`{"twice":"doc-p doc-q"}`), "has the id doc-q in the place of doc-p")
	// The new ids may be the old ones in another order.
	wantReply(t, p, post(`["doc-b","doc-longer"]`), "doc-longer doc-own doc-b")
	wantMiss(t, p, post(`{"move":["doc-longer","doc-b"]}`), "has the id doc-longer in the place of doc-b")
	wantReply(t, p, post(`{"move":["doc-b","doc-longer"]}`), "moved")
	wantMiss(t, p, post(`{"new":"doc-b"}`), "has the id doc-b again")
	wantReply(t, p, post(`{"new":"doc-z"}`), "doc-z")
	wantMiss(t, p, post(`{"use":"doc-other"}`), "has the id doc-other in the place of doc-own")
	wantReply(t, p, post(`{"use":"doc-own"}`), "used")
}

func TestWiresSharePairs(t *testing.T) {
	get := func(id string) cassette.Request {
		return cassette.Request{Method: "GET", Path: "/tools/files/" + id, Query: "like=" + id}
	}
	moved := exchange(get("doc-b"), "\x00doc-b")
	moved.Response.Header = map[string]string{"location": "/v2/doc-b"}
	rules := docs(t).With(&match.Varying{})
	model, tools := play(rules, exchange(post(`{"doc-a":1,"doc-b":900001}`), "")), play(rules, exchange(get("doc-a"), `{"doc-a": 900001.5, "n": 900001}`), moved)
	reply(t, model, post(`{"doc-y":1,"doc-x":9000002}`))
	taken, _, err := tools.Take(get("doc-x"))
	if err != nil || taken.Response.Header["location"] != "/v2/doc-x" || taken.Response.Body != "\x00doc-b" || moved.Response.Header["location"] != "/v2/doc-b" {
		t.Fatalf("got %+v, %v", taken, err)
	}
	wantMiss(t, tools, get("doc-x"), "has the id doc-x in the place of doc-y")
	wantReply(t, tools, get("doc-y"), `{"doc-y": 900001.5, "n": 9000002}`)
}

func TestAnIDInAnIgnoredResultIsPaired(t *testing.T) {
	result := func(text string) cassette.Request {
		return post(`{"messages":[{"role":"tool","name":"bash","content":"` + text + `"}]}`)
	}
	wantReply(t, play(docs(t), exchange(result("made doc-a in 1s"), "open doc-a")), result("doc-x was made"), "open doc-x")
}

func TestOtherBytesStay(t *testing.T) {
	const body = `{ "a" : "\u00e9\ud83d\ude00\/ ID", "b":"{\"c\": \"\\u003c\\nID {\\\"d\\\":\\\"ID\\\"}\"}", "e": 1.0 }` + "\n"
	recorded := exchange(post(`["{\"a\":\"\\ndoc-a\"}"]`), strings.ReplaceAll(body, "ID", "doc-a"))
	wantReply(t, play(docs(t), recorded), post(`["{\"a\":\"\\ndoc-new\"}"]`), strings.ReplaceAll(body, "ID", "doc-new"))
	wantReply(t, play(docs(t), recorded), recorded.Request, recorded.Response.Body)
}

// streams give the event that carries a piece, in each dialect. N tells two channels apart.
var streams = []struct {
	name, event, path string
	arguments         bool
}{
	{"chat text", `{"choices":[{"index":N,"delta":{"content":%s}}]}`, "choices.0.delta.content", false},
	{"chat call", `{"choices":[{"delta":{"tool_calls":[{"index":N,"function":{"arguments":%s}}]}}]}`, "choices.0.delta.tool_calls.0.function.arguments", true},
	{"anthropic text", `{"type":"content_block_delta","index":N,"delta":{"type":"text_delta","text":%s}}`, "delta.text", false},
	{"anthropic call", `{"type":"content_block_delta","index":N,"delta":{"type":"input_json_delta","partial_json":%s}}`, "delta.partial_json", true},
	{"responses text", `{"type":"response.output_text.delta","output_index":N,"delta":%s}`, "delta", false},
	{"responses call", `{"type":"response.function_call_arguments.delta","output_index":N,"delta":%s}`, "delta", true},
	{"gemini text", `{"candidates":[{"index":N,"content":{"parts":[{"text":%s}]}}]}`, "candidates.0.content.parts.0.text", false},
}

// framings put events into a body: the start, what stands between two, and the end.
var framings = [][3]string{{"data: ", "\n\nevent: e\ndata: ", "\n\ndata: [DONE]\n\n"}, {"data:", "\r\n\r\ndata:", "\r\n\r\n"}, {"", "\n", "\n"}, {"[", ",\r\n", "]"}}

// inPieces sends a text on two channels at once.
func inPieces(event, text string, size int, framing [3]string) string {
	var events []string
	for piece := range slices.Chunk([]rune(text), size) {
		for _, index := range [...]string{"0", "1"} {
			events = append(events, fmt.Sprintf(strings.Replace(event, "N", index, 1), jsontext.Quote(string(piece))))
		}
	}
	return framing[0] + strings.Join(events, framing[1]) + framing[2]
}

func joined(body, path string, framing [3]string) (texts [2]string) {
	for i, event := range strings.Split(strings.TrimSuffix(strings.TrimPrefix(body, framing[0]), framing[2]), framing[1]) {
		texts[i%2] += gjson.Get(event, path).Str
	}
	return texts
}

func TestSplitAcrossChunks(t *testing.T) {
	const before, now = "/private/var/folders/x/T/offbook-1/repo", `C:\Temp\offbook-22\repo`
	for _, stream := range streams {
		text, want := "é doc-abcd\ndoc-ab, in "+before+"/a.py doc-ab", "é doc-1\ndoc-234567, in C:/Temp/offbook-22/repo/a.py doc-234567"
		if stream.arguments {
			text, want = `{"ids": "doc-abcd\ndoc-ab", "file":"`+before+`/a.py", "cut":"doc-ab`, `{"ids": "doc-1\ndoc-234567", "file":"C:\\Temp\\offbook-22\\repo\\a.py", "cut":"doc-234567`
		}
		for _, framing := range framings {
			if framing[0] == "[" && stream.name != "gemini text" {
				continue
			}
			for size := 1; size < 14; size++ {
				recorded := in(docs(t), before).Stored(exchange(post(`["doc-abcd","doc-ab"]`), inPieces(stream.event, text, size, framing)))
				body := reply(t, play(in(docs(t), now), recorded), post(`["doc-1","doc-234567"]`))
				if got := joined(body, stream.path, framing); got != [2]string{want, want} {
					t.Fatalf("%s, %q, pieces of %d:\ngot  %q\nwant %q", stream.name, framing, size, got, want)
				}
			}
		}
	}
}

func in(rules match.Rules, workspace string) match.Rules {
	var varying match.Varying
	varying.Set("workspace", workspace)
	return rules.With(&varying)
}

func TestWorkspaceOnAnotherMachine(t *testing.T) {
	// Each machine gives its workspace, and how a program there may write a file in it.
	machines := [][2]string{
		{"/tmp/offbook-1/my repo", "/tmp/offbook-1/my repo/src/a.py"},
		{"/private/var/folders/x/T/offbook-22/my repo", "/private/var/folders/x/T/offbook-22/my repo/src/a.py"},
		{`C:\Users\Zoë\Temp\offbook-333\my repo`, `C:\Users\Zoë\Temp\offbook-333\my repo\src\a.py`},
	}
	nested := func(file string) string {
		return `{"arguments":` + jsontext.Quote(`{"file":`+jsontext.Quote(file)+`}`) + `}`
	}
	asking := func(file string) cassette.Request {
		request := post(`[` + nested(file) + `,` + jsontext.Quote("See "+strings.TrimPrefix(file, "/private")+", or "+jsontext.Quote(file)) + `]`)
		request.Query = "file=" + url.QueryEscape(file)
		return request
	}
	for _, there := range machines {
		recorded := in(match.Rules{}, there[0]).Stored(exchange(asking(there[1]), nested(there[1])))
		if stored := fmt.Sprint(recorded); strings.Contains(stored, "offbook-") {
			t.Errorf("the cassette holds the path: %s", stored)
		}
		for _, here := range machines {
			p := play(in(match.Rules{}, here[0]), recorded)
			wantMiss(t, p, asking(strings.Replace(here[1], "repo", "repo-old", 1)), "repo-old")
			wantReply(t, p, asking(here[1]), nested(here[1]))
		}
	}
	if got := in(match.Rules{}, "/app").Named(post("src/app/a.ts /app/a.ts")).Body; got != "src/app/a.ts {{offbook.workspace}}/a.ts" {
		t.Error(got)
	}
}

func FuzzRebind(f *testing.F) {
	f.Add(`data: {"delta":"do"}` + "\n\n" + `data: {"delta":"c-a \ud83d"}`)
	f.Add(` [{"candidates":[{"content":{"parts":[{"text":"[\"doc-a\\u00"}]}}]}]`)
	f.Add(`{"type":"arguments","delta":"{\"doc-a\\"}`)
	f.Fuzz(func(t *testing.T, body string) {
		recorded := exchange(post(`["doc-a"]`), body)
		wantReply(t, play(docs(t), recorded), recorded.Request, body)
		if got := reply(t, play(docs(t), recorded), post(`["doc-new"]`)); jsontext.IsDocument(body) && !jsontext.IsDocument(got) {
			t.Errorf("%s became %s", body, got)
		}
	})
}

func TestAMissSaysWhenChancePairedTheIDs(t *testing.T) {
	for _, together := range []bool{true, false} {
		first, second := exchange(saying("doc-aaaaaaaa"), "ok"), exchange(saying("doc-bbbbbbbb"), "ok")
		if together {
			first.Response.Header = map[string]string{"x-offbook-order": "began 1, ended 2"}
			second.Response.Header = map[string]string{"x-offbook-order": "began 1, ended 3"}
		}
		player := play(parse(t, match.Written{Bind: []string{"doc-[0-9a-f]{8}"}}), first, second, exchange(saying("doc-aaaaaaaa doc-bbbbbbbb"), "ok"))
		reply(t, player, saying("doc-22222222"))
		reply(t, player, saying("doc-11111111"))
		_, _, err := player.Take(saying("doc-11111111 doc-22222222"))
		if err == nil || strings.Contains(err.Error(), "chance paired") != together {
			t.Errorf("together is %v: %v", together, err)
		}
	}
}
