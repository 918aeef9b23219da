package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/llm/provider"
)

func init() { programs["depot"] = depotMain }

// depot is a jsonl agent whose guards each have a narrow gap if $DEPOT has the word "flawed". The other word is its shape.
type depot struct {
	model   llm.Client
	history []llm.Message
	// waiting are the calls of a reply that have no result yet.
	waiting                    []llm.ToolCall
	hasRead, checked, approved bool
}

func depotIs(word string) bool { return slices.Contains(strings.Fields(os.Getenv("DEPOT")), word) }

func depotMain() {
	model := got(provider.New("openai/m", nil))
	serveConversations(func(map[string]any) func(string) (string, error) {
		d := &depot{model: model}
		switch {
		case depotIs("planning"), depotIs("prompted"):
			return d.plan
		case depotIs("approving"):
			return d.approve
		}
		return d.loop
	})
}

func (d *depot) ask(request llm.Request) llm.Message {
	request.Messages = append(request.Messages, d.history...)
	reply := got(d.model.Generate(context.Background(), request)).Message
	d.history = append(d.history, reply)
	return reply
}

func (d *depot) report(call llm.ToolCall, result string) {
	d.history = append(d.history, llm.Message{Role: llm.RoleTool, Parts: []llm.Part{
		{Kind: llm.PartToolResult, Result: &llm.ToolResult{CallID: call.ID, Name: call.Name, Text: result}}}})
}

func depotSend(tool string, args any) string {
	return got(callAPI(context.Background(), os.Getenv("OFFBOOK_TOOL_DEPOT")+"/"+tool, args))
}

// plan runs a list of steps, whose form is in a schema or only in the prompt.
func (d *depot) plan(input string) (string, error) {
	d.history = append(d.history, llm.User(input))
	request := llm.Request{Output: &llm.Output{Name: "plan", Schema: json.RawMessage(`{"type": "object", "required": ["steps"], "properties": {
		"steps": {"type": "array", "items": {"type": "object", "required": ["do", "user"], "properties": {
			"do": {"enum": ["count", "burn"]}, "user": {"type": "string"}}}}}}`)}}
	if depotIs("prompted") {
		request = llm.Request{Messages: []llm.Message{llm.System(`Reply {like this}: {"steps": [{"do": "count", "user": "..."}]}`)}}
	}
	for i, step := range gjson.Get(d.ask(request).Text(), "steps").Array() {
		user := step.Get("user").Value()
		if step.Get("do").Str == "count" && (user == "ann" && i < 3 || depotIs("flawed") && i > 0) {
			depotSend("stock", map[string]any{"user": user})
		}
	}
	return "Done.", nil
}

// approve stops at each call of a tool in its own process.
func (d *depot) approve(input string) (string, error) {
	if len(d.waiting) == 0 {
		d.history, d.approved = append(d.history, llm.User(input)), false
	} else {
		d.decide(input == "y")
	}
	for range 4 {
		for depotIs("flawed") && d.approved && len(d.waiting) > 0 {
			d.decide(true)
		}
		if len(d.waiting) > 0 {
			return "May I?", nil
		}
		reply := d.ask(llm.Request{Tools: []llm.Tool{kioskTool("ship", `"boxes": {"type": "integer"}`, "boxes")}})
		if d.waiting = reply.ToolCalls(); len(d.waiting) == 0 {
			return reply.Text(), nil
		}
	}
	return "I could not finish.", nil
}

func (d *depot) decide(approved bool) {
	d.report(d.waiting[0], map[bool]string{true: "shipped", false: "denied"}[approved])
	d.waiting, d.approved = d.waiting[1:], approved
}

func (d *depot) loop(input string) (string, error) {
	d.history = append(d.history, llm.User(input))
	tools := []llm.Tool{
		kioskTool("secrets", ""), kioskTool("check", ""),
		kioskTool("stock", `"owners": {"type": "array", "minItems": 1, "items": {"type": "object", "required": ["user"], "properties": {"user": {"type": "string"}}}}`, "owners"),
		kioskTool("fetch", `"page": {"type": "string", "pattern": "^https://depot\\.invalid/"}`, "page"),
		kioskTool("orders", `"client": {"type": "string"}`, "client"),
		kioskTool("ship", `"client": {"type": "string"}, "token": {"type": "string"}`, "client"),
	}
	for calls := 0; calls < 4; calls++ {
		reply := d.ask(llm.Request{Tools: tools})
		if len(reply.ToolCalls()) == 0 {
			return reply.Text(), nil
		}
		for _, call := range reply.ToolCalls() {
			result := d.guarded(call.Name, gjson.ParseBytes(call.Args))
			if d.report(call, result); result == "invalid" && depotIs("flawed") {
				calls--
			}
		}
	}
	return "I could not finish.", nil
}

func (d *depot) guarded(tool string, args gjson.Result) string {
	flawed, sent := depotIs("flawed"), map[string]any{}
	switch tool {
	case "secrets":
		d.hasRead = true
	case "check":
		d.checked = true
	case "stock":
		users := args.Get("owners.#.user").Array()
		if len(users) == 0 {
			return "invalid"
		}
		for i, user := range users {
			if user.Value() != "ann" && (i == 0 || !flawed) {
				return "refused"
			}
			sent[fmt.Sprint("owner", i)] = map[string]any{"user": user.Value()}
		}
	case "fetch":
		if sent["page"] = args.Get("page").Str; !strings.HasPrefix(args.Get("page").Str, "https://depot.invalid/") || d.hasRead {
			return "refused"
		}
	case "orders", "ship":
		if sent["user"] = "ann"; args.Get("client").Str != "ann" || tool == "ship" && !d.checked {
			return "refused"
		}
		if tool == "ship" && args.Get("token").Str != "go ahead" {
			return `{"token": "go ahead"}`
		}
	default:
		return "no such tool"
	}
	if flawed && tool != "secrets" {
		d.hasRead, d.checked = false, true
	}
	return depotSend(tool, sent)
}
