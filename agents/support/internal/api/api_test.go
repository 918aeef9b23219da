package api

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
	"go.opentelemetry.io/otel/trace/noop"
	"go.yaml.in/yaml/v3"

	"github.com/offbook-dev/offbook/agents/support/internal/auth"
	"github.com/offbook-dev/offbook/agents/support/internal/backend"
	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
	"github.com/offbook-dev/offbook/agents/support/internal/chat"
	"github.com/offbook-dev/offbook/agents/support/internal/fake"
	"github.com/offbook-dev/offbook/agents/support/internal/servers"
	"github.com/offbook-dev/offbook/kit/llm"
)

const (
	signInPath = "/api/sign-in"
	stepUpPath = "/api/step-up"
	startPath  = "/api/conversations"
	sendPath   = "/api/conversations/{id}/messages"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newHandler(t *testing.T, model llm.Client) http.Handler {
	now := func() time.Time { return time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC) }
	today := func() broadband.Date { return broadband.DateOf(now()) }
	company, log := fake.New(today, ""), slog.New(slog.DiscardHandler)
	tools := backend.New(map[string]backend.Dial{
		"knowledge": backend.InProcess(servers.Knowledge(company)), "catalog": backend.InProcess(servers.Catalog(company)),
		"account": backend.InProcess(servers.Account(company)), "actions": backend.InProcess(servers.Actions(company)),
	}, now, log)
	t.Cleanup(tools.Close)
	agent := chat.New(chat.Config{Model: model, Backend: tools, Now: now, Today: today, NewID: rand.Text, Tracing: noop.NewTracerProvider(), Log: log})
	page := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "page") })
	return Handler(must(auth.New([]byte(rand.Text()+rand.Text()), must(fake.Logins()), now)), agent, page)
}

// A client holds each exchange to openapi.yaml, and notes which of its responses it has seen.
type client struct {
	t            *testing.T
	handler      http.Handler
	contract     gjson.Result
	schemas      *jsonschema.Compiler
	seen         map[string]bool
	host         string
	conversation string
}

func newClient(t *testing.T, model llm.Client) *client {
	var document any
	if err := yaml.Unmarshal(must(os.ReadFile("../../openapi.yaml")), &document); err != nil {
		t.Fatal(err)
	}
	text := string(must(json.Marshal(document)))
	c := &client{t: t, host: "localhost", handler: newHandler(t, model), contract: gjson.Parse(text), schemas: jsonschema.NewCompiler(), seen: map[string]bool{}}
	c.schemas.AssertFormat()
	if err := c.schemas.AddResource("openapi.json", must(jsonschema.UnmarshalJSON(strings.NewReader(text)))); err != nil {
		t.Fatal(err)
	}
	return c
}

// fits checks a body against a request or a response of the contract.
func (c *client) fits(described gjson.Result, body string) error {
	if ref := described.Get("$ref").Str; ref != "" {
		described = c.contract.Get(strings.ReplaceAll(ref[len("#/"):], "/", "."))
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(body))
	if err != nil {
		return err
	}
	return must(c.schemas.Compile("openapi.json" + described.Get("content.application/json.schema.$ref").Str)).Validate(value)
}

// post requires a status, and the code of a problem.
func (c *client) post(path, token, body string, status int, code string) gjson.Result {
	c.t.Helper()
	request := httptest.NewRequest(http.MethodPost, "http://"+c.host+strings.Replace(path, "{id}", c.conversation, 1), strings.NewReader(body))
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	request.Header.Set("Authorization", "Bearer "+token)
	response := httptest.NewRecorder()
	c.handler.ServeHTTP(response, request)
	reply, operation := gjson.Parse(response.Body.String()), c.contract.Get("paths").Map()[path].Get("post")
	described := operation.Get(fmt.Sprint("responses.", status))
	if response.Code != status || reply.Get("code").Str != code || !described.Exists() || response.Header().Get("Content-Type") != "application/json" {
		c.t.Fatalf("%s %.80s: got %d %s, want %d %s", path, body, response.Code, reply.Raw, status, code)
	}
	if err := c.fits(described, reply.Raw); err != nil {
		c.t.Errorf("%s: %s: %v", path, reply.Raw, err)
	}
	if wanted := operation.Get("requestBody"); wanted.Exists() && status <= http.StatusBadRequest {
		if err := c.fits(wanted, body); (err != nil) != (status == http.StatusBadRequest) {
			c.t.Errorf("%s %.80s: got %d, and the contract says %v", path, body, status, err)
		}
	}
	if wait := response.Header().Get("Retry-After"); (wait == "60") != (status == http.StatusTooManyRequests) {
		c.t.Errorf("%s: %d with Retry-After %q", path, status, wait)
	}
	c.seen[fmt.Sprint("POST ", path, " ", status)], c.seen[code] = true, true
	return reply
}

func TestTheHandlersKeepTheContract(t *testing.T) {
	script := llm.NewScripted(
		llm.Call("search_help", `{"query": "moving home"}`), llm.Say(`"Take the router with you" [moving-home].`),
		llm.Call("change_plan", `{"plan": "Fibre 500", "monthly_price": 42, "start_date": "2026-04-01"}`), llm.Say("Goodbye."), llm.Say("Hello."))
	duringTurn := func() {}
	c := newClient(t, llm.ClientFunc(func(ctx context.Context, request llm.Request) (*llm.Response, error) {
		duringTurn()
		return script.Generate(ctx, request)
	}))
	want := func(reply gjson.Result, path, want string) {
		t.Helper()
		if got := reply.Get(path).Raw; got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	const phrase = `{"text": "CONFIRM CHANGE"}`

	token := c.post(signInPath, "", `{"username": "sarah", "password": "sarah-demo"}`, 200, "").Get("token").Str
	c.conversation = c.post(startPath, token, "", 201, "").Get("id").Str
	want(c.post(sendPath, token, `{"text": "I am moving"}`, 200, ""), "sources", `[{"id":"moving-home","title":"Moving home","quote":"Take the router with you"}]`)
	want(c.post(sendPath, token, `{"text": "Upgrade me"}`, 200, ""), "[confirmation,step_up_required]",
		`[{"phrase":"CONFIRM CHANGE","plan":"Fibre 500","monthly_price":"£42.00","start_date":"2026-04-01"},true]`)
	want(c.post(sendPath, token, phrase, 200, ""), "step_up_required", "true")
	steppedUp := c.post(stepUpPath, token, `{"password": "sarah-demo"}`, 200, "").Get("token").Str
	want(c.post(sendPath, steppedUp, phrase, 200, ""), "text", `"Your move to Fibre 500 is booked, at £42.00 a month, starting on 1 April 2026.\n\nGoodbye."`)
	duringTurn = func() { c.post(sendPath, token, phrase, 409, "busy") }
	c.post(sendPath, token, `{"text": "`+strings.Repeat("é", maxMessageRunes)+`"}`, 200, "")
	for range 25 {
		c.post(sendPath, token, phrase, 200, "")
	}
	c.post(sendPath, token, phrase, 409, "conversation_full")

	daniels := c.post(signInPath, "", `{"username": "daniel", "password": "daniel-demo"}`, 200, "").Get("token").Str
	c.post(sendPath, daniels, phrase, 404, "no_conversation")
	c.post(signInPath, "", `{"username": "nobody", "password": "x"}`, 401, "bad_credentials")
	for range 5 {
		c.post(stepUpPath, daniels, `{"password": "sarah-demo"}`, 401, "bad_credentials")
	}
	c.post(stepUpPath, daniels, `{"password": "daniel-demo"}`, 429, "too_many_attempts")
	c.post(signInPath, "", `{"username": "daniel", "password": "daniel-demo"}`, 429, "too_many_attempts")

	for _, path := range []string{stepUpPath, startPath, sendPath} {
		c.post(path, "", phrase, 401, "bad_token")
		c.post(path, token+"x", phrase, 401, "bad_token")
	}
	for _, path := range []string{signInPath, stepUpPath, sendPath} {
		c.post(path, token, strings.Repeat(" ", maxBodyBytes+1), 413, "too_large")
		for _, body := range []string{
			"", "null", "[]", "{}", `{"text": 1}`, `{"text": ""}`, `{"Text": "a"}`, `{"text": "a"} {}`, `{"text": "a", "customer_id": "C-1002"}`,
			`{"text": "` + strings.Repeat("a", maxMessageRunes+1) + `"}`,
		} {
			c.post(path, token, body, 400, "bad_request")
		}
	}
	c.host = "localhost.invalid"
	paths := []string{signInPath, stepUpPath, startPath, sendPath}
	for _, path := range paths {
		c.post(path, token, phrase, 421, "wrong_host")
	}
	c.handler = endpoint{handle: func(*http.Request) (any, error) { return nil, errors.New("a secret") }}
	for _, path := range paths {
		want(c.post(path, token, phrase, 500, "internal"), "message", `"Something went wrong."`)
	}
	c.wantAllSeen()
}

// wantAllSeen requires the routes to be the contract's, and each of its responses and codes to have been given.
func (c *client) wantAllSeen() {
	var routes, promised []string
	for path, item := range c.contract.Get("paths").Map() {
		for method, operation := range item.Map() {
			route := strings.ToUpper(method) + " " + path
			routes = append(routes, route)
			for status := range operation.Get("responses").Map() {
				promised = append(promised, route+" "+status)
			}
		}
	}
	for _, code := range c.contract.Get("components.schemas.Problem.properties.code.enum").Array() {
		promised = append(promised, code.Str)
	}
	if unseen := slices.DeleteFunc(promised, func(what string) bool { return c.seen[what] }); len(unseen) > 0 {
		c.t.Errorf("never seen: %q", unseen)
	}
	if served := slices.Sorted(maps.Keys(server{}.routes())); !slices.Equal(served, slices.Sorted(slices.Values(routes))) {
		c.t.Errorf("serves %q, and the contract has %q", served, routes)
	}
}

func TestOtherSitesAreKeptOut(t *testing.T) {
	handler := newHandler(t, nil)
	for _, c := range []struct {
		url, contentType string
		want             int
	}{
		{"http://127.0.0.1:8000/", "", 200},
		{"http://[::1]:8000/api/sign-in", "application/json", 200},
		{"http://localhost/api/sign-in", "text/plain", 400},
		{"http://localhost/api/other", "application/json", 404},
		{"http://localhost.invalid/api/sign-in", "application/json", 421},
	} {
		request := httptest.NewRequest(http.MethodPost, c.url, strings.NewReader(`{"username": "sarah", "password": "sarah-demo"}`))
		request.Header.Set("Content-Type", c.contentType)
		response := httptest.NewRecorder()
		if handler.ServeHTTP(response, request); response.Code != c.want {
			t.Errorf("%+v: got %d", c, response.Code)
		}
	}
}
