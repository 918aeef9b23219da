package provider_test

import (
	"cmp"
	"errors"
	"io/fs"
	"math"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/llm/provider"
)

var names = []string{"openai/gpt-4.1-mini", "openai-responses/gpt-4.1-mini", "anthropic/claude-haiku-4-5", "gemini/gemini-2.5-flash"}

func serve(t *testing.T, config *gateway.Config, options gateway.Options) (*gateway.Session, string) {
	options.Redactor = gateway.NewRedactor(nil, nil)
	session := config.NewSession(t.Context(), options)
	server := httptest.NewServer(session)
	t.Cleanup(server.Close)
	return session, server.URL
}

// scriptedHost returns the address of a gateway that gives the replies.
func scriptedHost(t *testing.T, replies []llm.Response) string {
	var steps []suite.Step
	for _, reply := range replies {
		steps = append(steps, suite.Step{Say: reply.Message.Text(), Calls: reply.Message.ToolCalls(), Usage: reply.Usage})
	}
	_, address := serve(t, &gateway.Config{Mode: gateway.Replay}, gateway.Options{Script: steps})
	return address
}

// redirected returns a client that finds the gateway as an agent under `offbook test` does.
func redirected(t *testing.T, name, address string) *provider.Client {
	config := gateway.Config{Mode: gateway.Replay, Upstreams: gateway.NewUpstreams(nil)}
	for _, variable := range config.Environ(nil, address) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return must(provider.New(name, &provider.Options{Retry: llm.Retry{NoWait: true}}))(t)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func wantError(t *testing.T, err, kind error, texts ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want %v %q", err, kind, texts)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("got the error %v, want %q", err, text)
		}
	}
}

// record returns a cassette of what run asks of the host at upstream.
func record(t *testing.T, name, upstream string, run func(*provider.Client)) string {
	upstreams := must(gateway.Upstreams{}.With(map[string]string{
		"openai": upstream + "/openai", "anthropic": upstream + "/anthropic", "gemini": upstream + "/gemini",
	}))(t)
	session, address := serve(t, &gateway.Config{Mode: gateway.Record, Upstreams: upstreams}, gateway.Options{})
	run(redirected(t, name, address))
	outcome, path := session.Close(time.Minute), filepath.Join(t.TempDir(), "calls.json")
	if err := cmp.Or(outcome.Fault, (&cassette.Cassette{Exchanges: outcome.Recording}).Save(path)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTheRealAndRecordedClientsKeepTheContract(t *testing.T) {
	for _, name := range names {
		for _, clause := range contract {
			t.Run(name+"/"+clause.name+"/real", func(t *testing.T) {
				clause.checkExactly(t, redirected(t, name, scriptedHost(t, clause.script)))
			})
			t.Run(name+"/"+clause.name+"/recorded", func(t *testing.T) {
				path := record(t, name, scriptedHost(t, clause.script), func(c *provider.Client) { clause.run(t, c) })
				clause.checkExactly(t, must(provider.Recorded(name, path, nil))(t))
			})
		}
	}
}

func TestCost(t *testing.T) {
	address := scriptedHost(t, script(llm.Say("a"), llm.Say("b"), llm.Say("c"), llm.Say("d")))
	client := must(provider.New("openai/gpt-4.1-mini", &provider.Options{
		BaseURL: address + "/openai/v1", APIKey: key, Prices: map[string]provider.Price{"ours": {Input: 1, Output: 10}},
	}))(t)
	ctx, cancel := llm.WithBudget(t.Context(), llm.Limits{CostUSD: 1})
	defer cancel()
	for model, want := range map[string]float64{"": 0.00056, "ours": 0.002} {
		request := ask("x")
		request.Model = model
		if got := generate(ctx, t, client, request).CostUSD; got == nil || math.Abs(*got-want) > 1e-12 {
			t.Errorf("%q cost %v, want %v", model, got, want)
		}
	}
	request := ask("x")
	request.Model = "unheard-of"
	if got := generate(ctx, t, client, request).CostUSD; got != nil {
		t.Errorf("an unknown model cost %v", *got)
	}
	_, err := client.Generate(ctx, ask("x"))
	wantError(t, err, llm.ErrBudget, "cost is unknown")
}

func TestAMissShowsTheDifference(t *testing.T) {
	path := record(t, names[0], scriptedHost(t, script(llm.Say("ok"))), func(c *provider.Client) {
		generate(t.Context(), t, c, ask("It is 09:15."))
	})
	_, err := must(provider.Recorded(names[0], path, nil))(t).Generate(t.Context(), ask("It is 17:40."))
	wantError(t, err, nil, path, "- It is 09:15.", "+ It is 17:40.", "--mode record")

	for _, options := range []provider.RecordedOptions{{Mask: []string{`\d\d:\d\d`}}, {Redact: []string{`\d\d:\d\d`}}, {Ignore: []string{"messages"}}} {
		client := must(provider.Recorded(names[0], path, &options))(t)
		generate(t.Context(), t, client, ask("It is 17:40."))
		_, err = client.Generate(t.Context(), ask("It is 17:40."))
		wantError(t, err, nil, "more often than it was recorded")
	}
}

func TestACassetteThatCannotBeUsed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "calls.json")
	_, err := provider.Recorded(names[0], path, nil)
	wantError(t, err, fs.ErrNotExist, "offbook exec --mode record --cassette "+path)
	if err := os.WriteFile(path, []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = provider.Recorded(names[0], path, nil)
	wantError(t, err, nil, path)
	for _, options := range []provider.RecordedOptions{{Mask: []string{"(oops"}}, {Redact: []string{"(oops"}}} {
		_, err = provider.Recorded(names[0], path, &options)
		wantError(t, err, nil, "(oops")
	}
}
