package loop_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/loop"
)

// looseSchema allows unknown keys, as most MCP servers' schemas do.
const looseSchema = `{
	"type": "object",
	"properties": {
		"ask": {"type": "integer", "maximum": 9007199254740992},
		"day": {"type": "string", "format": "date"},
		"-a": {}, "-A": {},
		"lines": {"items": {"$ref": "#/$defs/line"}},
		"byName": {"additionalProperties": {"anyOf": [{"$ref": "#/$defs/line"}]}},
		"closed": {"additionalProperties": false}
	},
	"patternProperties": {"^x-": {"$ref": "#/$defs/line"}},
	"$defs": {"line": {"properties": {"cents": {"maximum": 5}, "next": {"$ref": "#/$defs/line"}}}}
}`

// callLoose returns the arguments that were confirmed and run, or else the result.
func callLoose(t *testing.T, args string) string {
	r := newRig(t, llm.Call("loose", args), done)
	r.Tools = []loop.Tool{{Name: "loose", Schema: json.RawMessage(looseSchema), Run: func(_ context.Context, args json.RawMessage) (string, error) {
		r.note(&r.ran, string(args))
		return string(args), nil
	}}}
	r.Confirm = func(_ context.Context, call loop.Call) (loop.Decision, error) {
		r.note(&r.asked, string(call.Args))
		return loop.Approve(), nil
	}
	result := results(r.run(loop.EndDone).Messages)[0]
	if result.IsError {
		r.want("", "")
	} else {
		r.want(result.Text, result.Text)
	}
	return result.Text
}

func nested(levels int) string {
	return `{"v":` + strings.Repeat("[", levels-1) + strings.Repeat("]", levels-1) + `}`
}

func sized(bytes int) string { return `{"v":"` + strings.Repeat("x", bytes-8) + `"}` }

func TestWhatIsConfirmedIsWhatRuns(t *testing.T) {
	wide := `{"v":[` + strings.Repeat(`{},[],`, 100) + `0]}`
	for written, want := range map[string]string{
		`{ "z" : "<a&b>", "\u0061sk" : 2.0 }`:   `{"ask":2,"z":"<a&b>"}`,
		`{"v":[1e2,0.5,1e30,true,null,[]]}`:     `{"v":[100,0.5,1e30,true,null,[]]}`,
		`{"ask":9007199254740991}`:              `{"ask":9007199254740991}`,
		`{"-a":1,"-A":2}`:                       `{"-A":2,"-a":1}`,
		`{"byName":{"Ask":{}},"v":{"Cents":9}}`: `{"byName":{"Ask":{}},"v":{"Cents":9}}`,
		"{\"v\":\"\xff\"}":                      "{\"v\":\"\uFFFD\"}",
		wide:                                    wide,
		nested(64):                              nested(64),
		sized(1 << 20):                          sized(1 << 20),
	} {
		if got := callLoose(t, written); got != want {
			t.Errorf("%.80s became %.200s", written, got)
		}
	}
}

func TestBadArgumentsReachNobody(t *testing.T) {
	for written, want := range map[string]string{
		`[1]`:                                "one JSON object",
		`{"ask":1} {"ask":2}`:                "one JSON object",
		nested(65):                           "64 levels",
		sized(1<<20 + 1):                     "1048576 bytes",
		`{"ask":"1"}`:                        "at '/ask': got string, want integer",
		`{"ask":9007199254740993}`:           "maximum",
		`{"ask":1e999999}`:                   "too many digits",
		`{"day":"soon"}`:                     "not valid date",
		`{"ask":1,"ask":2}`:                  `"ask" occurs twice`,
		`{"v":[{"k":1,"\u006b":2}]}`:         `"k" occurs twice`,
		`{"ask":1,"Ask":2}`:                  `"Ask" differs from "ask"`,
		`{"aſ\u212a":2}`:                     `differs from "ask"`,
		`{"v":1,"V":2}`:                      `"V" differs from "v"`,
		`{"lines":[{"next":{"Cents":900}}]}`: `differs from "cents"`,
		`{"byName":{"bo":{"CENTS":900}}}`:    `differs from "cents"`,
		`{"x-1":{"CENTS":900}}`:              `differs from "cents"`,
	} {
		if got := callLoose(t, written); !strings.HasPrefix(got, "refused: the arguments are not valid") || !strings.Contains(got, want) {
			t.Errorf("%.80s gave %.200s, want %s", written, got, want)
		}
	}
}

func TestObjectionsComeInOneOrder(t *testing.T) {
	const written = `{"ask":"x","day":1,"closed":{"c":1,"b":1,"a":1},"x-1":{"cents":6}}`
	first := callLoose(t, written)
	for range 20 {
		if again := callLoose(t, written); again != first {
			t.Fatalf("%s\nbecame\n%s", first, again)
		}
	}
}

func TestATypedToolTakesOnlyItsOwnFields(t *testing.T) {
	r := newRig(t, llm.Together(llm.Call("high", `{"N":1}`), llm.Call("high", `{"n":1,"customer":"bo"}`),
		llm.Call("high", nil), llm.Call("high", `{"n":1e30}`), llm.Call("bare", `{"n":1}`), llm.Call("bare", nil)), done)
	r.Tools = append(r.Tools, loop.Tool{Name: "bare", Risk: loop.Low, Run: func(context.Context, json.RawMessage) (string, error) { return "ok", nil }})
	r.decide()
	const bad = "refused: the arguments are not valid"
	wantResults(t, r.run(loop.EndDone).Messages, bad, bad, bad, bad, bad, "ok")
	r.want("", "")
}
