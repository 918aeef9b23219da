package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// agentMain is the agent under test. Its input, or its arguments if it has any,
// is a list of orders that are separated by ";". With the one argument "jsonl" it speaks that protocol.
func agentMain() {
	log.SetFlags(0)
	orders := strings.Join(os.Args[1:], " ")
	if orders == "jsonl" {
		serveLines()
		return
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
	body, _ := json.Marshal(map[string]any{
		"model": cmp.Or(os.Getenv("MODEL"), "gpt-4o"),
		"messages": []map[string]string{
			{"role": "system", "content": cmp.Or(os.Getenv("PROMPT"), "Be brief.")},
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
