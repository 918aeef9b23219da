//go:build localmodel

package provider_test

import (
	"bufio"
	"os/exec"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/kit/llm/provider"
)

// The lane runs this in a network namespace of its own, where the port is free.
const localPort = "18080"

func TestALocalModelKeepsTheContract(t *testing.T) {
	startLocalModel(t)
	for _, prefix := range []string{"openai", "openai-responses", "anthropic"} {
		options := &provider.Options{BaseURL: "http://127.0.0.1:" + localPort, APIKey: key}
		client := must(provider.New(prefix+"/HuggingFaceTB/SmolLM2-360M-Instruct", options))(t)
		for _, clause := range contract {
			if clause.name == "structured" && prefix != "openai" {
				continue // llama-server ignores a schema in its other dialects.
			}
			t.Run(prefix+"/"+clause.name, func(t *testing.T) { t.Log(clause.run(t, client)) })
		}
	}
}

func startLocalModel(t *testing.T) {
	server := exec.CommandContext(t.Context(), "../../../scripts/local-model", "serve", localPort)
	lines := bufio.NewScanner(must(server.StderrPipe())(t))
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // The end of the context kills it.
	var log strings.Builder
	for lines.Scan() {
		if log.WriteString(lines.Text() + "\n"); strings.Contains(lines.Text(), "server is listening") {
			go func() {
				for lines.Scan() { // A full pipe would stop the server.
				}
			}()
			return
		}
	}
	t.Fatalf("the server did not start:\n%s", &log)
}
