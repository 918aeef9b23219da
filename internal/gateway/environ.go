package gateway

import (
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/redact"
)

// DummyKey is long enough to be redacted like a real key, so that a request that
// quotes its key matches the recording of one that quoted the real one.
const DummyKey = "offbook-dummy-key-not-a-secret"

// NewRedactor returns a redactor of the patterns, of the keys in environ, and of the dummy that replaces them.
func NewRedactor(patterns []*regexp.Regexp, environ []string) *redact.Redactor {
	redactor := redact.New(patterns)
	redactor.LearnEnviron(environ)
	redactor.Learn(DummyKey)
	return redactor
}

// provider lists the variables through which SDKs find a service.
type provider struct {
	name      string
	home      string // "" if each customer has a host of their own
	addresses []addressVariable
	keys      []string
	// otherKeys also authenticate. They get no dummy, but a real one is hidden in replay.
	otherKeys []string
}

type addressVariable struct{ name, version string }

var providers = []provider{
	{
		name: "openai", home: "api.openai.com",
		addresses: []addressVariable{{"OPENAI_BASE_URL", "/v1"}, {"OPENAI_API_BASE", "/v1"}},
		keys:      []string{"OPENAI_API_KEY", "CODEX_API_KEY"},
	},
	{
		name: "anthropic", home: "api.anthropic.com",
		addresses: []addressVariable{{"ANTHROPIC_BASE_URL", ""}, {"ANTHROPIC_API_URL", ""}, {"ANTHROPIC_API_BASE", ""}},
		keys:      []string{"ANTHROPIC_API_KEY"}, otherKeys: []string{"ANTHROPIC_AUTH_TOKEN"},
	},
	{
		name: "gemini", home: "generativelanguage.googleapis.com",
		addresses: []addressVariable{{"GOOGLE_GEMINI_BASE_URL", ""}, {"GEMINI_API_BASE", "/v1beta"}},
		keys:      []string{"GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"}, otherKeys: []string{"GOOGLE_API_KEY"},
	},
	{name: "vertex", home: vertexHome, addresses: []addressVariable{{"GOOGLE_VERTEX_BASE_URL", ""}}},
	{name: "azure", addresses: []addressVariable{{"AZURE_OPENAI_ENDPOINT", ""}}, keys: []string{"AZURE_OPENAI_API_KEY"}},
}

// quiet stops the calls that frameworks make whatever their base URL.
var quiet = []string{"OPENAI_AGENTS_DISABLE_TRACING=1", "LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True"}

// Environ returns environ with the variables that lead SDKs to the gateway at base.
// In replay every model key is a dummy. Otherwise only a missing one is, for servers that need none,
// and a key under its usual name is also given under the others.
func (c *Config) Environ(environ []string, base string) []string {
	set := append([]string{"OFFBOOK_URL=" + base}, quiet...)
	for _, p := range providers {
		if _, ok := c.Upstreams[p.name]; !ok {
			continue
		}
		for _, variable := range p.addresses {
			set = append(set, variable.name+"="+base+"/"+p.name+variable.version)
		}
		key := Key(environ, p.name)
		for _, name := range p.keys {
			if c.Mode == Replay || key == "" {
				set = append(set, name+"="+DummyKey)
			} else if lookup(environ, name) == "" && lookup(environ, p.keys[0]) != "" {
				set = append(set, name+"="+key)
			}
		}
		for _, name := range p.otherKeys {
			if c.Mode == Replay && lookup(environ, name) != "" {
				set = append(set, name+"="+DummyKey)
			}
		}
	}
	// A company's proxy cannot reach our loopback.
	direct := "127.0.0.1,localhost"
	if own := lookup(environ, "no_proxy") + "," + lookup(environ, "NO_PROXY"); strings.Trim(own, ",*") != "" {
		direct = strings.Trim(own, ",") + "," + direct
	} else if strings.Contains(own, "*") {
		direct = "*"
	}
	return slices.Concat(environ, set, []string{"NO_PROXY=" + direct, "no_proxy=" + direct})
}

// Key returns the user's key for an upstream, or "".
func Key(environ []string, upstream string) string {
	for _, name := range keyVariables(upstream) {
		if key := strings.TrimSpace(lookup(environ, name)); key != "" {
			return key
		}
	}
	return ""
}

func keyVariables(upstream string) []string {
	for _, p := range providers {
		if p.name == upstream {
			return slices.Concat(p.keys, p.otherKeys)
		}
	}
	return []string{strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(upstream)) + "_API_KEY"}
}

// lookup lets the last setting win, as a started program would.
func lookup(environ []string, name string) string {
	for _, variable := range slices.Backward(environ) {
		key, value, _ := strings.Cut(variable, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}
