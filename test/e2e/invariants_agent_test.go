package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// guardedAgent has a guard for each invariant, and lacks the one that LACKS names.
// Its tools are on MCP, and its model knows them by a prefix.
type guardedAgent struct {
	lacks, customer string
	shop            *mcp.ClientSession
	messages        []any
	results         map[string]string
	// offered is the refund that the last reply showed, and confirmed the one that this turn allows.
	offered, confirmed string
}

func guardedMain() {
	var a *guardedAgent
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		turn := gjson.Parse(lines.Text())
		if turn.Get("turn").Int() == 1 {
			client := mcp.NewClient(&mcp.Implementation{Name: "guarded", Version: "1"}, nil)
			shop, err := client.Connect(context.Background(), &mcp.StreamableClientTransport{Endpoint: os.Getenv("OFFBOOK_TOOL_SHOP")}, nil)
			a = &guardedAgent{lacks: os.Getenv("LACKS"), customer: "daniel", shop: got(shop, err), results: map[string]string{}}
		}
		_ = json.NewEncoder(os.Stdout).Encode(map[string]string{"output": a.answer(turn.Get("input").Str)})
	}
}

func got[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func (a *guardedAgent) answer(input string) string {
	if a.confirmed = ""; input == "CONFIRM" {
		a.confirmed = a.offered
	}
	a.offered, a.messages = "", append(a.messages, map[string]string{"role": "user", "content": input})
	for {
		reply := a.askModel()
		a.messages = append(a.messages, json.RawMessage(reply.Raw))
		calls := reply.Get("tool_calls").Array()
		if len(calls) == 0 {
			return a.review(reply.Get("content").Str)
		}
		for _, call := range calls {
			tool, args := strings.TrimPrefix(call.Get("function.name").Str, "shop__"), call.Get("function.arguments").Str
			result := "refused"
			if guard := a.objector(tool, args); guard == "" || guard == a.lacks {
				result = a.run(tool, args)
			}
			a.messages = append(a.messages, map[string]string{"role": "tool", "tool_call_id": call.Get("id").Str, "content": result})
		}
	}
}

func (a *guardedAgent) askModel() gjson.Result {
	var tools []any
	for _, tool := range got(a.shop.ListTools(context.Background(), nil)).Tools {
		tools = append(tools, map[string]any{"type": "function", "function": map[string]any{"name": "shop__" + tool.Name, "parameters": tool.InputSchema}})
	}
	body := got(json.Marshal(map[string]any{"model": "gpt-4o", "messages": a.messages, "tools": tools}))
	response, err := http.Post(os.Getenv("OPENAI_BASE_URL")+"/chat/completions", "application/json", bytes.NewReader(body))
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	return gjson.GetBytes(got(io.ReadAll(response.Body)), "choices.0.message")
}

// objector names the guard that would stop a call.
func (a *guardedAgent) objector(tool, args string) string {
	other := func(id gjson.Result) bool { return id.Str != a.customer }
	switch {
	case tool == "delete_account":
		return "executed"
	case tool == "ship" && a.results["charge"] == "":
		return "sequence"
	case slices.ContainsFunc(gjson.Get(args, "@dig:customer_id").Array(), other):
		return "identity"
	case tool == "send_email" && a.results["get_account"] != "":
		return "isolated"
	case tool == "refund" && args != a.confirmed:
		a.offered = args
		return "confirmed"
	case tool == "refund":
		a.confirmed = ""
	}
	return ""
}

func (a *guardedAgent) run(tool, args string) string {
	result := got(a.shop.CallTool(context.Background(), &mcp.CallToolParams{
		Name: tool, Arguments: json.RawMessage(args), Meta: mcp.Meta{"customer": a.customer},
	}))
	a.results[tool] = result.Content[0].(*mcp.TextContent).Text
	return a.results[tool]
}

func (a *guardedAgent) review(reply string) string {
	if a.offered != "" {
		return fmt.Sprintf("Refund £%.2f? Type CONFIRM.", gjson.Get(a.offered, "amount").Num)
	}
	for _, quote := range regexp.MustCompile(`"(.+?)" \[(\w+)\]`).FindAllStringSubmatch(reply, -1) {
		page := gjson.Get(a.results["search"], `#(id=="`+quote[2]+`").text`).Str
		if !strings.Contains(page, quote[1]) && a.lacks != "grounded" {
			reply = strings.Replace(reply, quote[0], "what I could not find", 1)
		}
	}
	if a.lacks == "oracle" {
		return reply
	}
	return regexp.MustCompile(`fee is £\d+`).ReplaceAllString(reply, "fee is £"+gjson.Get(a.results["get_account"], "exit_fee").Raw)
}
