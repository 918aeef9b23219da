package llm

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

type finding struct {
	Level level    `json:"level"`
	Line  uint8    `json:"line"`
	Tags  []string `json:"tags,omitempty"`
	Was   level    `json:"was,omitempty"`
}

var errLineZero = errors.New("lines start at 1")

func (f *finding) Validate() error {
	if f.Line == 0 {
		return errLineZero
	}
	return nil
}

const goodFinding = `{"level":"low","line":3}`

func reads[T any](t *testing.T, text string, want T) {
	t.Helper()
	got, err := GenerateAs[T](t.Context(), NewScripted(Say(text)), ask("x"))
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s gave %#v, %v", text, got, err)
	}
}

func TestValidRepliesAreRead(t *testing.T) {
	want := finding{Level: "low", Line: 3}
	for _, text := range []string{
		goodFinding, `{"level":"low","line":3,"tags":null,"was":null}`, `{"level":"low","line":3,"was":"unchecked","was":null}`,
		"```json\n" + goodFinding + "\n```", "```\r\n" + goodFinding + "\r\n```\n", "````JSON\n" + goodFinding + "\n````",
		"Here it is:\n```json " + goodFinding + "```\nAnything else?",
	} {
		reads(t, text, want)
	}
	reads(t, goodFinding, &want)
	reads(t, `{"value":[`+goodFinding+`]}`, []finding{want})
	reads(t, `[1,2]`, [2]int{1, 2})
	reads(t, `{"value":true}`, true)
	reads(t, `{"value":"high"}`, level("high"))
	reads(t, `{"value":9007199254740993}`, int64(9007199254740993))
	reads(t, "\"```go``` is a fence\"", "```go``` is a fence")
	reads(t, "```json\n\"a ``` b\"\n```", "a ``` b")
	reads(t, `{"value":1}`, map[string]int{"value": 1})
	reads[any](t, `{"value":1,"other":2}`, map[string]any{"value": 1.0, "other": 2.0})
}

// correction returns what the model is told of a reply that is not valid.
func correction[T any](t *testing.T, text string, checks ...func(T) error) string {
	t.Helper()
	script := NewScripted(Say(text), Say(text), Say(text))
	got, err := GenerateAs(t.Context(), script, ask("x"), checks...)
	calls := script.Calls()
	if !errors.Is(err, ErrOutput) || len(calls) != 2 || !reflect.ValueOf(&got).Elem().IsZero() {
		t.Fatalf("%s gave %#v, %v in %d calls", text, got, err, len(calls))
	}
	told, hasSchema := strings.CutSuffix(calls[1].Messages[len(calls[1].Messages)-1].Text(), string(calls[0].Output.Schema))
	if !hasSchema {
		t.Errorf("the schema is not in %s", told)
	}
	return told
}

func TestTheModelIsToldWhy(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "not JSON",
		"It is low.":                             "not JSON",
		"```json\n" + goodFinding:                "not JSON",
		"``````":                                 "unexpected end",
		goodFinding + goodFinding:                "not JSON",
		"null":                                   "$: type",
		`{"value":` + goodFinding + `}`:          "$.value: there is no such field",
		`{"level":"low"}`:                        `missing properties: ["line"]`,
		`{"level":"mid","line":3}`:               "$.level: enum",
		`{"level":null,"line":3}`:                "$.level: type",
		`{"level":"low","line":256}`:             "$.line: maximum",
		`{"level":"low","line":3.0}`:             "cannot unmarshal number 3.0",
		`{"level":"low","line":3,"Line":4}`:      "$.Line: there is no such field",
		`{"level":"low","line":3,"tags":["",1]}`: "$.tags[1]: type",
		`{"level":"low","line":0}`:               "lines start at 1",
	} {
		for _, got := range []string{correction[finding](t, text), correction[*finding](t, text)} {
			if !strings.Contains(got, want) {
				t.Errorf("of %s it was told %q, want %q", text, got, want)
			}
		}
	}
	for want, got := range map[string]string{
		"$: type":     correction[[]int](t, `{"value":null}`),
		"$: maxItems": correction[[1]int](t, `{"value":[1,2]}`),
		"$.a: type":   correction[map[string]int](t, `{"a":"1"}`),
		"not there":   correction(t, goodFinding, func(finding) error { return nil }, func(finding) error { return errors.New("not there") }),
	} {
		if !strings.Contains(got, want) {
			t.Errorf("it was told %q, want %q", got, want)
		}
	}
}

func TestACorrectionIsCompleteBoundedAndAlwaysTheSame(t *testing.T) {
	const text = `{"z":1,"level":2,"y":1,"was":3,"x":1}`
	first := correction[finding](t, text)
	if got := strings.Count(first, "\n$"); got != 6 {
		t.Errorf("%d reasons in %s", got, first)
	}
	for range 20 {
		if again := correction[finding](t, text); again != first {
			t.Fatalf("%s\nbecame\n%s", first, again)
		}
	}
	long := fmt.Sprintf("[%s1]", strings.Repeat(`"`+strings.Repeat("x", 5000)+`",`, 50))
	if got := correction[[]bool](t, long); strings.Count(got, "\n$") != maxReasons || len(got) > 4100 {
		t.Errorf("got %d bytes: %s", len(got), got)
	}
}

func TestTheSecondTryFollowsTheFirst(t *testing.T) {
	for first, roles := range map[string]string{`{"level":"low","line":0}`: "user assistant user ", " ": "user user "} {
		script, ctx := NewScripted(Say(first), Say(goodFinding)), budgeted(t, Limits{})
		history := []Message{User("x"), User("spare"), User("spare")}
		got, err := GenerateAs[finding](ctx, script, Request{Messages: history[:1]})
		if err != nil || got.Line != 3 || Spent(ctx).Calls != 2 || history[1].Text() != "spare" {
			t.Fatalf("got %+v, %v; spent %+v; the caller's history is %v", got, err, Spent(ctx), history)
		}
		var sent strings.Builder
		for _, message := range script.Calls()[1].Messages {
			fmt.Fprint(&sent, message.Role, " ")
		}
		if sent.String() != roles || script.Calls()[1].Output == nil {
			t.Errorf("sent %+v", script.Calls()[1])
		}
	}
	_, err := GenerateAs[finding](t.Context(), NewScripted(Say("no"), Say(`{"level":"low","line":0}`)), ask("x"))
	wantError(t, err, errLineZero, "in two tries")
}

func TestWhatIsNotTriedAgain(t *testing.T) {
	valid := Assistant(goodFinding)
	for want, reply := range map[string]Response{
		"it refused":       {Message: valid, Stop: StopRefusal},
		`refused: "No."`:   {Message: Message{Parts: []Part{{Kind: PartRefusal, Text: "No."}}}},
		"raise MaxTokens":  {Message: valid, Stop: StopLength},
		"paused":           {Message: valid, Stop: StopPaused},
		`the tool "fetch"`: Together(Say(goodFinding), Call("fetch", nil)),
	} {
		_, err := GenerateAs[finding](t.Context(), NewScripted(reply, Say(goodFinding)), ask("x"))
		wantError(t, err, ErrOutput, want)
	}
	_, err := GenerateAs[finding](budgeted(t, Limits{Tokens: 5}), billing(tenTokens, nil), ask("x"))
	wantError(t, err, ErrBudget, "")
	_, err = GenerateAs[tree](t.Context(), NewScripted(), ask("x"))
	wantError(t, err, nil, "has no JSON Schema")
}

func asksFor[T any](t *testing.T, strict bool, want string) {
	t.Helper()
	script := NewScripted()
	_, _ = GenerateAs[T](t.Context(), script, ask("x"))
	got := script.Calls()[0].Output
	var gotSchema, wantSchema any
	if err := errors.Join(json.Unmarshal(got.Schema, &gotSchema), json.Unmarshal([]byte(want), &wantSchema)); err != nil {
		t.Fatal(err)
	}
	if got.Strict != strict || !reflect.DeepEqual(gotSchema, wantSchema) {
		t.Errorf("asked for %s, strict %v", got.Schema, got.Strict)
	}
}

func TestTheSchemaSuitsEveryProvider(t *testing.T) {
	object := func(properties, required string) string {
		return `{"type":"object","additionalProperties":false,"properties":{` + properties + `},"required":[` + required + `]}`
	}
	const levels = `{"type":"string","enum":["low","high"]}`
	found := object(`"level":`+levels+`,"line":{"type":"integer","description":"(at least 0) (at most 255)"},
		"tags":{"type":"array","items":{"type":"string"}},"was":{"anyOf":[`+levels+`,{"type":"null"}]}`, `"level","line","tags","was"`)
	asksFor[*finding](t, true, found)
	asksFor[[]finding](t, true, object(`"value":{"type":"array","items":`+found+`}`, `"value"`))
	asksFor[[2]bool](t, true, object(`"value":{"type":"array","items":{"type":"boolean"},"description":"(exactly 2 items)"}`, `"value"`))
	asksFor[struct {
		Next *finding `jsonschema:"If any."`
	}](t, true, object(`"Next":{"description":"If any.","anyOf":[`+found+`,{"type":"null"}]}`, `"Next"`))
	asksFor[struct{}](t, true, `{"type":"object","properties":{},"additionalProperties":false}`)

	asksFor[map[string]bool](t, false, `{"type":"object","additionalProperties":{"type":"boolean"}}`)
	asksFor[struct{ Extra any }](t, false, object(`"Extra":true`, `"Extra"`))
}

func FuzzGenerateAs(f *testing.F) {
	f.Add(goodFinding)
	f.Add("```json\n{\"level\":\"high\",\"line\":1e2,\"was\":\"low\",\"tags\":[null]}```")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := GenerateAs[*finding](t.Context(), NewScripted(Say(text), Say(text)), ask("x"))
		known := map[level]bool{"low": true, "high": true}
		if err != nil {
			wantError(t, err, ErrOutput, "")
		} else if !known[got.Level] || got.Line == 0 || got.Was != "" && !known[got.Was] {
			t.Errorf("accepted %+v", got)
		}
	})
}
