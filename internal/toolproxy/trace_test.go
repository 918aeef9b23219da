package toolproxy

import (
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/trace"
)

func TestACassetteShowsBothWiresAndWhatChangedOnThem(t *testing.T) {
	record := func(result string) []cassette.Exchange {
		model := func(began int, message string) cassette.Exchange {
			return cassette.Exchange{
				Began: began, Request: cassette.Request{Method: "POST", Path: "/openai/v1/chat/completions"},
				Response: cassette.Response{Status: 200, Body: `{"choices":[{"message":` + message + `}]}`},
			}
		}
		return cassette.Interleave([]cassette.Exchange{
			model(1, `{"tool_calls":[{"id":"a","function":{"name":"get","arguments":"{\"n\":1}"}}]}`), model(3, `{"content":"done"}`),
		}, []cassette.Exchange{
			{Server: "s", Request: cassette.Request{Method: "POST", Path: "/tools/s/tools/list"}},
			{
				Began: 2, Server: "s", Tool: "get",
				Request:  cassette.Request{Method: "POST", Path: "/tools/s/tools/call/get", Body: `{"name": "get", "arguments": {"n": 1}}`},
				Response: cassette.Response{Status: 200, Body: `{"result":{"content":[{"type":"text","text":"` + result + `"}]}}`},
			},
		})
	}
	read := func(exchanges []cassette.Exchange) *trace.Trace { return TraceOf(exchanges, nil) }
	want := "span 2: tool s.get, asked for in span 1, recorded, seen on the wire\n  sends     get {\"n\": 1}\n  gets      old\nspan 3"
	if got := read(record("old")).Show(0); !strings.Contains(got, want) {
		t.Errorf("got\n%s", got)
	}
	want = "tool call 1\n  - get {\"n\": 1} gets old\n  + get {\"n\": 1} gets new\n"
	if got := trace.Changes(match.Rules{}, record("old"), record("new"), read); !strings.HasPrefix(got, want) {
		t.Errorf("got\n%s", got)
	}
}
