package provider_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/offbook-dev/offbook/kit/llm"
)

// clause is one promise of every llm.Client. Its script is what a fake model says, and
// it returns what it read, which must then be want. Of a real model only the form is checked.
type clause struct {
	name   string
	script []llm.Response
	run    func(t *testing.T, c llm.Client) string
	want   string
}

var contract = []clause{
	{"text", script(llm.Say("It is Paris.")), plain(answersInText), "It is Paris."},
	{"streamed text", script(llm.Say("It is Paris, à mon avis.")), streamed(answersInText), "It is Paris, à mon avis."},
	{"tools", weatherScript, plain(usesATool), `{"city":"Paris"} It rains.`},
	{"streamed tools", weatherScript, streamed(usesATool), `{"city":"Paris"} It rains.`},
	{"structured", script(llm.Say(`{"city":"Paris","size":"large"}`), llm.Say(`{"value":true}`)), fillsTypes, "Paris large true"},
	{"budget", script(llm.Say("One.")), keepsABudget, "One."},
	{"cancelled", script(llm.Say("It is Paris.")), stopsWhenCancelled, "It is Paris."},
	{"concurrent", script(llm.Say("a"), llm.Say("a"), llm.Say("a")), servesSeveral, "aaa"},
}

var weatherScript = script(llm.Call("get_weather", `{"city":"Paris"}`), llm.Say("It rains."))

func script(replies ...llm.Response) []llm.Response {
	for i := range replies {
		replies[i].Usage = &llm.Usage{Input: 1000, Output: 100}
	}
	return replies
}

func (c clause) checkExactly(t *testing.T, client llm.Client) {
	t.Helper()
	if got := c.run(t, client); got != c.want {
		t.Errorf("got %q, want %q", got, c.want)
	}
}

func ask(text string) llm.Request {
	return llm.Request{Messages: []llm.Message{llm.User(text)}, MaxTokens: 256, Temperature: new(0.0)}
}

// call makes one call, and holds its reply to what is true of all.
type call func(llm.Request) *llm.Response

func plain(run func(*testing.T, call) string) func(*testing.T, llm.Client) string {
	return func(t *testing.T, c llm.Client) string {
		return run(t, func(request llm.Request) *llm.Response { return generate(t.Context(), t, c, request) })
	}
}

func streamed(run func(*testing.T, call) string) func(*testing.T, llm.Client) string {
	return func(t *testing.T, c llm.Client) string {
		return run(t, func(request llm.Request) *llm.Response {
			var pieces []string
			request.OnDelta = func(delta llm.Part) {
				if delta.Kind == llm.PartText {
					pieces = append(pieces, delta.Text)
				}
			}
			reply := generate(t.Context(), t, c, request)
			if strings.Join(pieces, "") != reply.Message.Text() {
				t.Errorf("streamed %q of %q", pieces, reply.Message.Text())
			}
			return reply
		})
	}
}

func generate(ctx context.Context, t *testing.T, c llm.Client, request llm.Request) *llm.Response {
	t.Helper()
	before, _ := json.Marshal(request)
	reply, err := c.Generate(ctx, request)
	if err != nil {
		t.Fatal(err)
	}
	if after, _ := json.Marshal(request); string(after) != string(before) {
		t.Errorf("the request became %s", after)
	}
	if reply.Message.Role != llm.RoleAssistant || reply.Stop == "" || reply.Usage == nil || reply.Usage.Input == 0 || reply.Usage.Output == 0 {
		t.Fatalf("got %+v with the usage %+v", reply, reply.Usage)
	}
	return reply
}

func answersInText(t *testing.T, call call) string {
	request := ask("What is the capital of France?")
	request.Messages = append([]llm.Message{llm.System("Answer in one sentence.")}, request.Messages...)
	reply := call(request)
	if reply.Message.Text() == "" || reply.Stop != llm.StopEnd {
		t.Errorf("got %+v", reply)
	}
	return reply.Message.Text()
}

func usesATool(t *testing.T, call call) string {
	schema, err := llm.SchemaFor[struct {
		City string `json:"city"`
	}]()
	if err != nil {
		t.Fatal(err)
	}
	request := ask("What is the weather in Paris?")
	request.Tools = []llm.Tool{{Name: "get_weather", Description: "Get the current weather in a city.", Schema: schema}}
	reply := call(request)
	calls := reply.Message.ToolCalls()
	if reply.Stop != llm.StopToolCalls || len(calls) == 0 || calls[0].Name != "get_weather" || calls[0].BadArgs != "" {
		t.Fatalf("got %+v", reply)
	}
	results := llm.Message{Role: llm.RoleTool}
	for _, asked := range calls {
		result := &llm.ToolResult{CallID: asked.ID, Name: asked.Name, Text: "18 C and raining"}
		results.Parts = append(results.Parts, llm.Part{Kind: llm.PartToolResult, Result: result})
	}
	request.Messages = append(request.Messages, reply.Message, results)
	return string(calls[0].Args) + " " + call(request).Message.Text()
}

type size string

func (size) Enum() []string { return []string{"small", "large"} }

func fillsTypes(t *testing.T, c llm.Client) string {
	place, err := llm.GenerateAs[struct {
		City string `json:"city"`
		Size size   `json:"size,omitempty"`
	}](t.Context(), c, ask("Name the capital of France and its size, in JSON."))
	yes, yesErr := llm.GenerateAs[bool](t.Context(), c, ask("Is Paris in France? Answer in JSON."))
	if err := errors.Join(err, yesErr); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%s %s %v", place.City, place.Size, yes)
}

func keepsABudget(t *testing.T, c llm.Client) string {
	ctx, cancel := llm.WithBudget(t.Context(), llm.Limits{Tokens: 1})
	defer cancel()
	reply := generate(ctx, t, llm.Metered(c), ask("Say one."))
	if spent := llm.Spent(ctx); spent.Calls != 1 || spent.Usage != *reply.Usage {
		t.Errorf("spent %+v on %+v", spent, reply.Usage)
	}
	if _, err := c.Generate(ctx, ask("Say two.")); !errors.Is(err, llm.ErrBudget) {
		t.Errorf("past the budget, got %v", err)
	}
	return reply.Message.Text()
}

func stopsWhenCancelled(t *testing.T, c llm.Client) string {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if reply, err := c.Generate(ctx, ask("Hello")); reply != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", reply, err)
	}
	return plain(answersInText)(t, c)
}

func servesSeveral(t *testing.T, c llm.Client) string {
	texts := make([]string, 3)
	var calls sync.WaitGroup
	for i := range texts {
		calls.Go(func() {
			if reply, err := c.Generate(t.Context(), ask(fmt.Sprintf("What is %d + 1? Be brief.", i))); err != nil {
				t.Error(err)
			} else {
				texts[i] = reply.Message.Text()
			}
		})
	}
	calls.Wait()
	return strings.Join(texts, "")
}

func TestTheScriptedClientKeepsTheContract(t *testing.T) {
	for _, clause := range contract {
		t.Run(clause.name, func(t *testing.T) { clause.checkExactly(t, llm.NewScripted(clause.script...)) })
	}
}
