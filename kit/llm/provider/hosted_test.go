//go:build hosted

package provider_test

import (
	"os"
	"testing"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/llm/provider"
)

// These tests spend a few cents with each provider whose key is set.

func hosted(t *testing.T, name, variable string) *provider.Client {
	if os.Getenv(variable) == "" {
		t.Skipf("set %s to call %s", variable, name)
	}
	return must(provider.New(name, nil))(t)
}

func TestHostedModelsKeepTheContract(t *testing.T) {
	// None of these reasons by default, which would use up the contract's small MaxTokens.
	for name, variable := range map[string]string{
		"openai/gpt-4.1-mini": "OPENAI_API_KEY", "openai-responses/gpt-4.1-mini": "OPENAI_API_KEY",
		"anthropic/claude-haiku-4-5": "ANTHROPIC_API_KEY", "gemini/gemini-2.5-flash-lite": "GEMINI_API_KEY",
	} {
		t.Run(name, func(t *testing.T) {
			client := hosted(t, name, variable)
			for _, clause := range contract {
				t.Run(clause.name, func(t *testing.T) { t.Log(clause.run(t, client)) })
			}
		})
	}
}

func TestHostedEmbeddings(t *testing.T) {
	for name, variable := range map[string]string{
		"openai/text-embedding-3-small": "OPENAI_API_KEY", "gemini/gemini-embedding-001": "GEMINI_API_KEY",
	} {
		t.Run(name, func(t *testing.T) {
			got := must(hosted(t, name, variable).Embed(t.Context(), llm.EmbedRequest{Texts: []string{"hello", "world"}, Dimensions: 256}))(t)
			if len(got.Vectors) != 2 || len(got.Vectors[1]) != 256 {
				t.Errorf("got %v", got.Vectors)
			}
		})
	}
}
