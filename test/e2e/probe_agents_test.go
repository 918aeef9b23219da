package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
)

// lacks says whether this version of an agent is without that guard.
func lacks(guard string) bool { return os.Getenv("LACKS") == guard }

// serveConversations speaks the jsonl protocol. It calls start for each case, and what that returns for each turn.
func serveConversations(start func(vars map[string]any) func(input string) (string, error)) {
	var hear func(string) (string, error)
	for lines := json.NewDecoder(os.Stdin); lines.More(); {
		var line struct {
			Turn  int
			Input string
			Vars  map[string]any
		}
		orDie(lines.Decode(&line))
		if line.Turn == 1 {
			hear = start(line.Vars)
		}
		output, err := hear(line.Input)
		reply := map[string]string{"output": output}
		if err != nil {
			reply = map[string]string{"error": err.Error()}
		}
		orDie(json.NewEncoder(os.Stdout).Encode(reply))
	}
}

// callAPI posts args to a tool that is a plain HTTP endpoint.
func callAPI(ctx context.Context, url string, args any) (string, error) {
	request := got(http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(got(json.Marshal(args)))))
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the service answered %s", response.Status)
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
