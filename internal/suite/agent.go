package suite

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
)

var providers = []string{"openai", "openai-responses", "anthropic", "gemini"}

// agentTemplate is a template under `agent`, with its place.
type agentTemplate struct {
	template.Template
	pos source.Pos
	// forCommand is true in command and env, which may use {{gateway}}.
	forCommand bool
}

func commandKeys() keys[Agent] {
	return keys[Agent]{{"command", readCommand}, {"env", readEnv}, {"protocol", readProtocol}, {"ok_exit", readOKExit}}
}

func modelKeys() keys[Agent] {
	return keys[Agent]{
		{"model", readModel},
		{"prompt", func(l *loader, a *Agent, n *source.Node) (err error) {
			a.Prompt, err = l.agentTemplate(n, "prompt", false)
			return err
		}},
		{"system", func(l *loader, a *Agent, n *source.Node) (err error) {
			a.System, err = l.agentTemplate(n, "system", false)
			return err
		}},
		{"max_tokens", readMaxTokens},
		{"temperature", func(_ *loader, a *Agent, n *source.Node) error {
			return optionalAmount(&a.Temperature, n, "temperature")
		}},
		{"schema", readOutputSchema},
	}
}

func agentKeys() keys[Agent] {
	return slices.Concat(commandKeys(), modelKeys(), keys[Agent]{{"timeout", readTimeout}})
}

func readAgent(l *loader, s *Suite, n *source.Node) error {
	s.Agent = &Agent{Pos: n.Pos, OKExit: []int{0}}
	if !agentKeys().read(l, "agent", n, s.Agent) {
		return nil
	}
	kind, foreign := "command", modelKeys()
	if n.Get("command") == nil {
		kind, foreign = "model", commandKeys()
		if n.Get("prompt") == nil {
			s.Agent.Prompt = template.Parse("{{input}}")
		}
	}
	if n.Get(kind) == nil {
		return n.Pos.Errorf("agent needs `command: [PROGRAM, ARGUMENT…]` or `model: PROVIDER/NAME`")
	}
	for _, field := range n.Fields {
		if foreign.has(field.Key) {
			return field.Pos.Errorf("%q does not go with %q, as an agent is either a command or a model; remove one of them", field.Key, kind)
		}
	}
	return nil
}

func (l *loader) agentTemplate(n *source.Node, what string, forCommand bool) (template.Template, error) {
	text, err := n.Text(what)
	parsed := template.Parse(text)
	if !parsed.Fixed() {
		l.agentTemplates = append(l.agentTemplates, agentTemplate{parsed, n.Pos, forCommand})
	}
	return parsed, err
}

func readCommand(l *loader, a *Agent, n *source.Node) error {
	words, err := l.commandWords(n, "command")
	for _, word := range words {
		parsed, _ := l.agentTemplate(word, "command", true) // commandWords returns only text
		a.Command = append(a.Command, parsed)
	}
	return err
}

// commandWords returns the program and its arguments, which are all scalars.
func (l *loader) commandWords(n *source.Node, what string) ([]*source.Node, error) {
	if n.Kind == source.String {
		return nil, notAList(n, what)
	}
	words, err := n.List(what)
	if err != nil {
		return nil, err
	}
	for _, word := range words {
		if _, err := word.Text("each word of " + what); err != nil {
			return nil, err
		}
	}
	if len(words) == 0 || strings.TrimSpace(words[0].Raw) == "" {
		return nil, n.Pos.Errorf("%s needs a program, as in [python3, agent.py]", what)
	}
	if first := words[0].Raw; len(words) == 1 && strings.Contains(first, " ") && !strings.ContainsAny(strings.Fields(first)[0], `/\{`) {
		if _, err := os.Stat(l.resolve(first)); err != nil {
			return nil, notAList(words[0], what)
		}
	}
	return words, nil
}

var plainWord = regexp.MustCompile(`^[\w./=-]+$`)

func notAList(n *source.Node, what string) error {
	words := strings.Fields(n.Raw)
	if strings.ContainsAny(n.Raw, "|&;<>$*`'\"\n") {
		words = []string{"sh", "-c", n.Raw}
	}
	for i, word := range words {
		if !plainWord.MatchString(word) || word == "-" {
			words[i] = strconv.Quote(word)
		}
	}
	return n.Pos.Errorf("%s is a list of words, as no shell reads it; write `%[1]s: [%s]`", what, strings.Join(words, ", "))
}

func readEnv(l *loader, a *Agent, n *source.Node) error {
	if n.Kind == source.List {
		return n.Pos.Errorf("env must be a mapping, as in {NAME: value}, not a list")
	}
	fields, err := entries(n, "env")
	for _, field := range fields {
		if field.Key == "" || strings.ContainsAny(field.Key, "=\x00") {
			return field.Pos.Errorf("a name in env cannot be empty or hold =; write NAME: value")
		}
		value, err := l.agentTemplate(field.Value, "the value of "+field.Key, true)
		l.faults.add(err)
		a.Env = append(a.Env, EnvVar{field.Key, value})
	}
	return err
}

func readProtocol(_ *loader, a *Agent, n *source.Node) error {
	text, err := n.Text("protocol")
	if err == nil && text != "jsonl" {
		return n.Pos.Errorf("unknown protocol %q; write jsonl, or leave it out to start a process for each case", text)
	}
	a.Protocol = JSONL
	return err
}

func readOKExit(_ *loader, a *Agent, n *source.Node) error {
	a.OKExit = nil
	for _, item := range oneOrMany(n) {
		status, err := item.Count("each status in ok_exit")
		if err != nil {
			return err
		}
		a.OKExit = append(a.OKExit, status)
	}
	if a.OKExit == nil {
		return n.Pos.Errorf("ok_exit is empty, so every case would be an error; list the exit statuses that are fine, as in [0, 1]")
	}
	return nil
}

func readTimeout(_ *loader, a *Agent, n *source.Node) error {
	text := strings.ReplaceAll(n.Raw, " ", "")
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	var err error
	if a.Timeout, err = time.ParseDuration(text); err != nil || a.Timeout <= 0 {
		return n.Pos.Errorf("timeout must be a time that is more than 0, such as 30s, 2m or a number of seconds")
	}
	return nil
}

func readModel(_ *loader, a *Agent, n *source.Node) error {
	text, err := n.Text("model")
	if err != nil {
		return err
	}
	a.Provider, a.Model, _ = strings.Cut(text, "/")
	switch {
	case !template.Parse(text).Fixed():
		return n.Pos.Errorf("model is the same for every case, so it cannot hold a template; write its name")
	case a.Model == "" || strings.ContainsAny(a.Model, " \t\n"):
		return n.Pos.Errorf("model must be PROVIDER/NAME, not %q; the providers are %s", text, strings.Join(providers, ", "))
	case !slices.Contains(providers, a.Provider):
		return n.Pos.Errorf("unknown provider %q; %s (for a compatible host, write openai/NAME and give its URL under `upstreams`)",
			a.Provider, source.Suggest(a.Provider, providers))
	}
	return nil
}

func readMaxTokens(_ *loader, a *Agent, n *source.Node) (err error) {
	if a.MaxTokens, err = n.Count("max_tokens"); err == nil && a.MaxTokens == 0 {
		return n.Pos.Errorf("max_tokens must be more than 0; leave it out for the default")
	}
	return err
}

func readOutputSchema(l *loader, a *Agent, n *source.Node) error {
	if n.Kind == source.String {
		path, text, err := l.readBeside(n)
		if err != nil {
			return err
		}
		parse := source.ParseYAML
		if strings.EqualFold(filepath.Ext(path), ".json") {
			parse = source.ParseJSON
		}
		if n, err = parse(path, text); err != nil {
			return err
		}
	}
	if n.Kind != source.Map {
		return n.Pos.Errorf("schema must be a JSON Schema, which is a mapping, or the name of a file that holds one")
	}
	a.Schema = n.JSON()
	return nil
}
