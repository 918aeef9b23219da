package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/offbooktest"
)

func TestSuite(t *testing.T) { offbooktest.Suite(t, "support.offbook.yaml") }

func TestBadUsageSaysWhatToDo(t *testing.T) {
	t.Setenv("SUPPORT_MODEL", "")
	t.Setenv("OPENAI_BASE_URL", offbooktest.Script(t).BaseURL("openai"))
	for _, c := range []struct{ args, key, want string }{
		{"", "", "--model anthropic/"},
		{"--model gpt", "", "openai/"},
		{"--model openai/m --listen support.invalid:80", "", "not a loopback address"},
		{"--model openai/m --account localhost:9000", "", "--account must be the URL"},
		{"--model openai/m --trace .", "", "--trace"},
		{"--model openai/m", "short", "SUPPORT_SIGNING_KEY: the signing key has 5 bytes"},
		{"--today 10/03/2026", "", "YYYY-MM-DD"},
		{"mcp billing", "", "account, actions, catalog, knowledge"},
		{"mcp account --state main.go", "", "--state must be a folder"},
	} {
		t.Setenv("SUPPORT_SIGNING_KEY", c.key)
		if err := run(t.Context(), strings.Fields(c.args), io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %q", c.args, err, c.want)
		}
	}
}

func TestItServesThePageAndItsOwnServers(t *testing.T) {
	gateway := offbooktest.Script(t, offbooktest.Say("You pay £1."))
	t.Setenv("ANTHROPIC_BASE_URL", gateway.BaseURL("anthropic"))
	t.Setenv("ANTHROPIC_API_KEY", gateway.Key("anthropic"))
	spans := filepath.Join(t.TempDir(), "spans.jsonl")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, stdout := io.Pipe()
	var log strings.Builder
	ended := make(chan error, 1)
	go func() {
		ended <- run(ctx, []string{"--model", "anthropic/m", "--trace", spans}, stdout, &log)
		stdout.Close()
	}()
	base, err := bufio.NewReader(printed).ReadString('\n')
	if err != nil {
		t.Fatal(<-ended)
	}
	var reply struct{ Token, ID, Text string }
	request := func(method, path, body string) string {
		t.Helper()
		r, _ := http.NewRequestWithContext(ctx, method, strings.TrimSpace(base)+path, strings.NewReader(body))
		r.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + reply.Token}}
		response, err := http.DefaultClient.Do(r)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		data, _ := io.ReadAll(response.Body)
		_ = json.Unmarshal(data, &reply) // The page is no JSON.
		return string(data)
	}
	if page := request(http.MethodGet, "/", ""); !strings.Contains(page, "<html") {
		t.Errorf("the page is %s", page)
	}
	request(http.MethodPost, "/api/sign-in", `{"username": "priya", "password": "priya-demo"}`)
	request(http.MethodPost, "/api/conversations", "")
	request(http.MethodPost, "/api/conversations/"+reply.ID+"/messages", `{"text": "What do I pay?"}`)
	gateway.Check(reply.Text, `[{contains: Fibre 900 at £55.00}]`)

	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
	traced, _ := os.ReadFile(spans)
	if recorded := string(traced) + log.String(); !strings.Contains(recorded, `"Name":"turn"`) || strings.Contains(recorded, reply.Token) {
		t.Errorf("recorded %s", recorded)
	}
}
