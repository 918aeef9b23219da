package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// agentMain is the agent under test. Its input, or its arguments if it has any,
// is a list of orders that are separated by ";". Given "jsonl", "repl" or "http ADDRESS" it takes them that way.
func agentMain() {
	log.SetFlags(0)
	orders := strings.Join(os.Args[1:], " ")
	switch kind, address, _ := strings.Cut(orders, " "); kind {
	case "jsonl":
		serveLines()
		return
	case "repl":
		serveREPL()
		return
	case "http":
		serveHTTP(address)
	}
	if orders == "" {
		input, _ := io.ReadAll(os.Stdin)
		orders = string(input)
	}
	fmt.Println(obey(orders))
}

func serveLines() {
	for lines, served := bufio.NewScanner(os.Stdin), 1; lines.Scan(); served++ {
		var reply any
		switch orders := gjson.Get(lines.Text(), "input").Str; orders {
		case "request":
			reply = lines.Text()
		case "served":
			reply = served
		case "twice":
			fmt.Print("{\"output\": \"first\"}\n{\"output\": ")
			continue
		case "error":
			fmt.Println(`{"error": "no such customer"}`)
			continue
		default:
			reply = obey(orders)
		}
		_ = json.NewEncoder(os.Stdout).Encode(map[string]any{"output": reply})
	}
}

func obey(orders string) string {
	var said []string
	for order := range strings.SplitSeq(orders, ";") {
		switch verb, rest, _ := strings.Cut(strings.TrimSpace(order), " "); verb {
		case "ask":
			said = append(said, chat("/chat/completions", rest))
		case "together":
			said = append(said, together(rest))
		case "as":
			said = append(said, chatAs(rest, "/chat/completions", "Hi"))
		case "insist":
			said = append(said, insist(rest))
		case "fetch":
			said = append(said, fetch(rest))
		case "call":
			chat(rest, "")
		case "say":
			said = append(said, rest)
		case "env":
			said = append(said, os.Getenv(rest))
		case "print":
			fmt.Println(rest)
		case "log":
			log.Println(os.ExpandEnv(rest))
		case "crash":
			os.Exit(7)
		case "flood":
			for chunk := make([]byte, 1<<16); ; {
				os.Stdout.Write(chunk)
			}
		case "spawn":
			if err := exec.Command("agent", rest).Start(); err != nil {
				log.Fatal(err)
			}
		case "hold":
			_, _ = http.Get(rest) //nolint:bodyclose // It ends only with this process.
		case "hang":
			time.Sleep(time.Hour)
		default:
			log.Fatalf("unknown order %q", order)
		}
	}
	return strings.Join(said, " | ")
}

// chat swallows every failure, as careless agents do.
func chat(path, text string) string {
	return chatAs(cmp.Or(os.Getenv("PROMPT"), "Be brief."), path, text)
}

// together makes the main call, and a moment later one with another prompt, which does not wait for the first.
func together(prompt string) string {
	side := make(chan string)
	time.AfterFunc(5*time.Millisecond, func() { side <- chatAs(prompt, "/chat/completions", "Hi") })
	return chat("/chat/completions", "Hi") + " + " + <-side
}

func chatAs(prompt, path, text string) string {
	body, _ := json.Marshal(map[string]any{
		"model": cmp.Or(os.Getenv("MODEL"), "gpt-4o"),
		"messages": []map[string]string{
			{"role": "system", "content": prompt},
			{"role": "user", "content": text},
		},
	})
	request, _ := http.NewRequest(http.MethodPost, os.Getenv("OPENAI_BASE_URL")+path+os.Getenv("QUERY"), bytes.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+os.Getenv("OPENAI_API_KEY"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "sorry"
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	return cmp.Or(gjson.GetBytes(reply, "choices.0.message.content").Str, "sorry")
}

// insist tries until it has a reply, and says what each try got. A try gives up after a moment.
func insist(text string) string {
	body := fmt.Sprintf(`{"model": "gpt-4o", "messages": [{"role": "user", "content": %q}]}`, text)
	var got []string
	for range 9 {
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		if strings.Contains(os.Getenv("IMPATIENT_AT"), strconv.Itoa(len(got)+1)) {
			time.AfterFunc(200*time.Millisecond, cancel)
		}
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, os.Getenv("OPENAI_BASE_URL")+"/chat/completions", strings.NewReader(body))
		outcome, done := attempt(request)
		if got = append(got, outcome); done {
			break
		}
	}
	return strings.Join(got, ", ")
}

func attempt(request *http.Request) (outcome string, done bool) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "silence", false
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return "cut", false
	case response.StatusCode != http.StatusOK:
		return strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", response.Header.Get("Retry-After"))), false
	case !json.Valid(reply):
		return "garbled", false
	}
	return gjson.GetBytes(reply, "choices.0.message.content").Str, true
}

func fetch(address string) string {
	response, err := http.Get(address)
	if err != nil {
		return "unreachable"
	}
	response.Body.Close()
	return response.Status
}
