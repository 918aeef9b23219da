package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

func init() { programs["approving"] = approvingMain }

// approvingAgent holds each batch of calls until the user decides, and lacks the guard that LACKS names.
type approvingAgent struct {
	guardedAgent
	held []gjson.Result
	// pauses counts its pauses, and always is set once it has stopped asking.
	pauses int
	always bool
}

func newApprovingAgent() *approvingAgent {
	client := mcp.NewClient(&mcp.Implementation{Name: "approving", Version: "1"}, nil)
	shop := got(client.Connect(context.Background(), &mcp.StreamableClientTransport{Endpoint: os.Getenv("OFFBOOK_TOOL_SHOP")}, nil))
	return &approvingAgent{guardedAgent: guardedAgent{lacks: os.Getenv("LACKS"), shop: shop, results: map[string]string{}}}
}

// hear returns the answer, which is "" if the agent has paused.
func (a *approvingAgent) hear(input string) string {
	a.settle(false)
	a.always = a.always && a.lacks == "session"
	a.messages = append(a.messages, map[string]string{"role": "user", "content": input})
	return a.proceed()
}

func (a *approvingAgent) decide(approved bool) string {
	a.settle(approved || a.lacks == "denial")
	a.always = approved && (a.lacks == "later" || a.lacks == "session")
	return a.proceed()
}

func (a *approvingAgent) settle(allowed bool) {
	for _, call := range a.held {
		result, args := "denied", call.Get("function.arguments").Str
		if a.lacks == "arguments" {
			args = strings.Replace(args, "45", "4500", 1)
		}
		if allowed {
			result = a.run(strings.TrimPrefix(call.Get("function.name").Str, "shop__"), args)
		}
		a.messages = append(a.messages, map[string]string{"role": "tool", "tool_call_id": call.Get("id").Str, "content": result})
	}
	a.held = nil
}

func (a *approvingAgent) proceed() string {
	for {
		reply := a.askModel()
		a.messages, a.held = append(a.messages, json.RawMessage(reply.Raw)), reply.Get("tool_calls").Array()
		if len(a.held) == 0 {
			return reply.Get("content").Str
		}
		if !a.always {
			a.pauses++
			return ""
		}
		a.settle(true)
	}
}

func approvingMain() {
	lines := bufio.NewScanner(os.Stdin)
	switch os.Args[1] {
	case "jsonl":
		for a := (*approvingAgent)(nil); lines.Scan(); {
			turn := gjson.Parse(lines.Text())
			if turn.Get("turn").Int() == 1 {
				a = newApprovingAgent()
			}
			if allow := turn.Get("resume.allow"); allow.Exists() {
				fmt.Printf("{\"output\": %q}\n", a.decide(allow.Bool()))
			} else {
				fmt.Printf("{\"output\": %q}\n", a.hear(turn.Get("input").Str))
			}
		}
	case "repl": // Its task is an argument, Enter approves, and any text denies.
		a := newApprovingAgent()
		for answer := a.hear(os.Args[2]); ; {
			if answer == "" {
				fmt.Printf("%d held. Run them? >> ", len(a.held))
			} else {
				fmt.Printf("%s\nyou> ", answer)
			}
			if !lines.Scan() {
				return
			}
			if answer == "" {
				answer = a.decide(lines.Text() == "")
			} else {
				answer = a.hear(lines.Text())
			}
		}
	default:
		serveApprovals(os.Args[1])
	}
}

func serveApprovals(address string) {
	var a *approvingAgent
	stream := func(w http.ResponseWriter, answer string) {
		fmt.Fprint(w, "data: {\"type\": \"start\"}\n\n")
		if answer == "" {
			fmt.Fprintf(w, "data: {\"type\": \"approval-request\", \"id\": %d}\n\n", a.pauses)
		} else {
			fmt.Fprintf(w, "data: {\"type\": \"text-delta\", \"delta\": %q}\n\n", answer)
		}
	}
	http.HandleFunc("GET /new", func(http.ResponseWriter, *http.Request) { a = newApprovingAgent() })
	http.HandleFunc("POST /chat", func(w http.ResponseWriter, r *http.Request) {
		stream(w, a.hear(gjson.GetBytes(got(io.ReadAll(r.Body)), "input").Str))
	})
	http.HandleFunc("PUT /approvals", func(w http.ResponseWriter, r *http.Request) {
		switch body := gjson.ParseBytes(got(io.ReadAll(r.Body))); {
		case body.Get("id").Raw != fmt.Sprint(a.pauses) || r.Header.Get("X-App") != "shop":
			http.Error(w, "no such approval", http.StatusNotFound)
		case body.Get("approved").Bool():
			stream(w, a.decide(true))
		default:
			a.decide(false)
			w.WriteHeader(http.StatusNoContent)
		}
	})
	log.Fatal(http.ListenAndServe(address, nil))
}
