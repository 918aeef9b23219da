//go:build linux

package interop_test

import (
	"path/filepath"
	"slices"
	"testing"
)

const (
	chat      = "openai-chat"
	responses = "openai-responses"
	anthropic = "anthropic"
	gemini    = "gemini"
)

// A program answers the question on its standard input, and streams if it is given --stream.
type program struct {
	name    string
	dialect string
	command []string
}

var programs = []program{
	{"go-openai-chat", chat, []string{built("openai-chat")}},
	{"go-openai-responses", responses, []string{built("openai-responses")}},
	{"go-anthropic", anthropic, []string{built("anthropic")}},
	{"go-gemini", gemini, []string{built("gemini")}},

	{"python-openai-chat", chat, python("openai_chat.py")},
	{"python-openai-responses", responses, python("openai_responses.py")},
	{"python-anthropic", anthropic, python("anthropic_messages.py")},
	{"python-gemini", gemini, python("gemini.py")},

	{"node-openai-chat", chat, node("openai-chat.js")},
	{"node-openai-responses", responses, node("openai-responses.js")},
	{"node-anthropic", anthropic, node("anthropic.js")},
	{"node-gemini", gemini, node("gemini.js")},

	{"langgraph-chat", chat, python("langgraph_agent.py", "openai:gpt-4o-mini")},
	{"langgraph-anthropic", anthropic, python("langgraph_agent.py", "anthropic:claude-haiku-4-5")},
	{"langgraph-gemini", gemini, python("langgraph_agent.py", "google_genai:gemini-2.5-flash")},

	{"pydantic-ai-chat", chat, python("pydantic_agent.py", "openai-chat:gpt-4o-mini")},
	{"pydantic-ai-responses", responses, python("pydantic_agent.py", "openai-responses:gpt-4o-mini")},
	{"pydantic-ai-anthropic", anthropic, python("pydantic_agent.py", "anthropic:claude-haiku-4-5")},
	{"pydantic-ai-gemini", gemini, python("pydantic_agent.py", "google:gemini-2.5-flash")},

	{"openai-agents-chat", chat, python("openai_agent.py", "--chat")},
	{"openai-agents-responses", responses, python("openai_agent.py")},

	// Vercel's Google provider reads no variable for its address, so it cannot be redirected unmodified.
	{"vercel-chat", chat, node("vercel.js", "chat")},
	{"vercel-responses", responses, node("vercel.js", "responses")},
	{"vercel-anthropic", anthropic, node("vercel.js", "anthropic")},
}

func python(file string, args ...string) []string {
	return append([]string{absolute("python/.venv/bin/python"), absolute("python/" + file)}, args...)
}

func node(file string, args ...string) []string {
	return append([]string{"node", absolute("node/" + file)}, args...)
}

func absolute(path string) string {
	path, err := filepath.Abs(path)
	if err != nil {
		panic(err)
	}
	return path
}

// eachProgram runs test in parallel for every program, plain and streamed.
func eachProgram(t *testing.T, test func(t *testing.T, p program, stream bool)) {
	t.Parallel()
	for _, p := range programs {
		t.Run(p.name+"/plain", func(t *testing.T) {
			t.Parallel()
			test(t, p, false)
		})
		t.Run(p.name+"/streamed", func(t *testing.T) {
			t.Parallel()
			test(t, program{p.name, p.dialect, slices.Concat(p.command, []string{"--stream"})}, true)
		})
	}
}
