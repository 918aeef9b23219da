package provider_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/offbook-dev/offbook/internal/cli"
	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/llm/provider"
)

func TestMain(m *testing.M) {
	// Under -race every process would otherwise sleep for a second at its exit.
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"offbook": func() { os.Exit(cli.Main()) }, "agent": agentMain})
}

// agentMain is: agent QUESTION [CASSETTE]
func agentMain() {
	const name = "anthropic/claude-haiku-4-5"
	client, err := provider.New(name, nil)
	if len(os.Args) > 2 {
		client, err = provider.Recorded(name, os.Args[2], nil)
	}
	if err == nil {
		request := ask(os.Args[1])
		request.OnDelta = func(delta llm.Part) { fmt.Print(delta.Text) }
		_, err = client.Generate(context.Background(), request)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func TestAnAgentUnderTheBinary(t *testing.T) {
	upstream := scriptedHost(t, script(llm.Say("From a suite."), llm.Say("From exec."))) + "/anthropic"
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/agent.txtar"},
		Setup: func(env *testscript.Env) error {
			env.Setenv("UPSTREAM", upstream)
			return nil
		},
	})
}
