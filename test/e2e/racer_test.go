package e2e

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

func init() {
	programs["racer"] = racerMain
	programs["racetrack"] = racetrackMain
}

// racerMain is an agent that makes its calls at once. Its input is a way to treat them, and then their names:
// a model's, or a tool's after "tool:". STYLE replaces the way.
func racerMain() {
	input, _ := io.ReadAll(os.Stdin)
	words := strings.Fields(string(input))
	style, names := words[0], words[1:]
	if other := os.Getenv("STYLE"); other != "" {
		style = other
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	results := make(chan string, len(names))
	var calls sync.WaitGroup
	for _, name := range names {
		if calls.Go(func() { race(ctx, name, results) }); style == "sequential" {
			calls.Wait()
		}
	}
	heard := []string{<-results}
	switch style {
	case "exit":
	case "first":
		cancel()
		calls.Wait()
		race(context.Background(), "thanks-"+heard[0], results)
	default:
		for range names[1:] {
			heard = append(heard, <-results)
		}
	}
	fmt.Println(strings.Join(heard, " "))
}

func race(ctx context.Context, name string, results chan<- string) {
	address, body := os.Getenv("OPENAI_BASE_URL")+"/chat/completions", fmt.Sprintf(`{"model": %q, "messages": [{"role": "user", "content": "go"}]}`, name)
	if tool, ok := strings.CutPrefix(name, "tool:"); ok {
		address, body = os.Getenv("TRACK")+"/"+tool, fmt.Sprintf(`{"model": %q}`, tool)
	}
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return
	}
	defer response.Body.Close()
	if reply, err := io.ReadAll(response.Body); err == nil {
		results <- gjson.GetBytes(reply, "choices.0.message.content").Str
	}
}

// racetrackMain takes a suite and a command, which it runs beside a server that stands in for a model host and a tool, and that is
// TRACK_URL in the suite. It answers "fast" as soon as "slow" has come, and "slow" a while later, with a refund.
func racetrackMain() {
	const latency = 400 * time.Millisecond
	slowCame := make(chan struct{}, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		name, calls := gjson.GetBytes(body, "model").Str, ""
		switch name {
		case "fast":
			<-slowCame
		case "slow":
			slowCame <- struct{}{}
			calls = `, "tool_calls": [{"id": "1", "type": "function", "function": {"name": "refund", "arguments": "{}"}}]`
			time.Sleep(latency)
		}
		fmt.Fprintf(w, `{"choices": [{"message": {"content": %q%s}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 10, "completion_tokens": 1}}`, name, calls)
	}))
	suite, err := os.ReadFile(os.Args[1])
	if err == nil {
		err = os.WriteFile(os.Args[1], []byte(strings.ReplaceAll(string(suite), "TRACK_URL", server.URL)), 0o666)
	}
	if err == nil {
		command := exec.Command(os.Args[2], os.Args[3:]...)
		command.Stdout, command.Stderr = os.Stdout, os.Stderr
		err = command.Run()
	}
	if err != nil {
		log.Fatal(err)
	}
}
