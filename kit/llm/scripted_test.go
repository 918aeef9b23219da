package llm

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
)

func ask(text string) Request { return Request{Messages: []Message{User(text)}} }

func generate(ctx context.Context, t *testing.T, c Client, request Request) *Response {
	t.Helper()
	reply, err := c.Generate(ctx, request)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %v with %q", err, kind, text)
	}
}

func TestAScriptGivesItsStepsInOrderAndRunsOut(t *testing.T) {
	down := &Error{Status: 503, Message: "down"}
	script := NewScripted(Say("one")).ThenFail(down).Then(Say("three"))
	if got := generate(t.Context(), t, script, ask("1")).Message.Text(); got != "one" {
		t.Errorf("got %q", got)
	}
	_, err := script.Generate(t.Context(), ask("2"))
	wantError(t, err, down, "answered 503: down")
	if got := generate(t.Context(), t, script, ask("3")).Message.Text(); got != "three" {
		t.Errorf("got %q", got)
	}
	_, err = script.Generate(t.Context(), ask("4"))
	wantError(t, err, nil, "no reply for call 4: it holds 3")
	if calls := script.Calls(); len(calls) != 4 || calls[3].Messages[0].Text() != "4" {
		t.Errorf("kept %+v", calls)
	}
}

func TestScriptedCallsHaveUniqueIDs(t *testing.T) {
	batch := Together(Say("Looking."), Call("a", nil), Call("b", nil))
	request, seen := ask("go"), map[string]bool{}
	// The second script goes on with the first one's history, as after a pause.
	first := NewScripted(batch, batch)
	for _, script := range []*Scripted{first, first, NewScripted(batch)} {
		reply := generate(t.Context(), t, script, request)
		request.Messages = append(request.Messages, reply.Message)
		for _, call := range reply.Message.ToolCalls() {
			seen[call.ID] = true
		}
		if reply.Stop != StopToolCalls || reply.Message.Text() != "Looking." {
			t.Errorf("got %+v", reply)
		}
	}
	if len(seen) != 6 || seen[""] || batch.Message.ToolCalls()[0].ID != "" {
		t.Errorf("the ids are %v", seen)
	}
}

func TestCallKeepsWhatIsNoObjectAsBadArgs(t *testing.T) {
	for _, row := range []struct {
		args      any
		good, bad string
	}{
		{nil, "{}", ""}, {map[string]int(nil), "{}", ""}, {struct{ A int }{1}, `{"A":1}`, ""}, {` {"a":1}`, `{"a":1}`, ""},
		{json.RawMessage(`{"a":`), "{}", `{"a":`}, {[]int{1}, "{}", "[1]"},
	} {
		if call := Call("f", row.args).Message.ToolCalls()[0]; string(call.Args) != row.good || call.BadArgs != row.bad {
			t.Errorf("%v gave %s and %q", row.args, call.Args, call.BadArgs)
		}
	}
}

// fill sets all that can be reached from a value, so that a field which clone forgets is found.
func fill(v reflect.Value, mark int) {
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		fill(v.Elem(), mark)
	case reflect.Slice:
		if v.IsNil() {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		fill(v.Index(0), mark)
	case reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, mark)
		}
	case reflect.String:
		v.SetString(strings.Repeat("x", mark))
	case reflect.Int, reflect.Uint8, reflect.Float64:
		v.Set(reflect.ValueOf(mark).Convert(v.Type()))
	}
}

func filled[T any]() (value T) {
	fill(reflect.ValueOf(&value).Elem(), 1)
	return value
}

func scribble(pointer any) { fill(reflect.ValueOf(pointer), 2) }

func TestAScriptSharesNoMemory(t *testing.T) {
	request, step := filled[Request](), filled[Response]()
	script := NewScripted(step)
	scribble(&step)
	if got := generate(t.Context(), t, script, request); !reflect.DeepEqual(*got, filled[Response]()) {
		t.Errorf("the reply changed to %+v", got)
	}
	scribble(&request)
	scribble(&script.Calls()[0])
	if got := script.Calls()[0]; !reflect.DeepEqual(got, filled[Request]()) {
		t.Errorf("the call changed to %+v", got)
	}
}

func TestTiers(t *testing.T) {
	named := func(name string) Client {
		return ClientFunc(func(context.Context, Request) (*Response, error) { return new(Say(name)), nil })
	}
	both, strong := Tiers{Cheap: named("cheap"), Strong: named("strong")}, Tiers{Strong: named("strong")}
	for _, row := range []struct {
		tiers Tiers
		tier  Tier
		want  string
	}{{both, Cheap, "cheap"}, {both, Strong, "strong"}, {both, "", "strong"}, {strong, Cheap, "strong"}} {
		ctx := budgeted(t, Limits{})
		if got := generate(ctx, t, row.tiers, Request{Tier: row.tier}).Message.Text(); got != row.want || Spent(ctx).Calls != 1 {
			t.Errorf("%q went to %s, and spent %+v", row.tier, got, Spent(ctx))
		}
	}
	_, err := both.Generate(t.Context(), Request{Tier: "fast"})
	wantError(t, err, nil, `no tier "fast"`)
	_, err = Tiers{Cheap: named("cheap")}.Generate(t.Context(), Request{})
	wantError(t, err, nil, "set Tiers.Strong")
}
