package suite

import (
	"fmt"
	"strings"
	"testing"
)

func TestLoadIntercepts(t *testing.T) {
	const text = `version: 1
agent: {command: [a]}
tools:
  a: {http: "https://a.invalid/v1", names: [f], intercept: true}
  b: {mcp: "https://a.invalid/mcp", intercept: true}
  c: {http: "https://c.invalid", names: [g], intercept: false}
upstreams: {openai: "http://127.0.0.1:8080", gemini: "https://g.invalid", groq: "https://q.invalid/v1"}
intercept_models: [openai, gemini, groq]
checks: [{equals: x}]
cases: [{input: a}]
`
	var got []string
	for _, listed := range mustLoad(t, text).Intercepts {
		got = append(got, fmt.Sprintf("%s %s %t %t", listed.Name, listed.URL, listed.Model, listed.Exact))
	}
	wantEqual(t, [][2]any{
		{got, []string{
			"a https://a.invalid/v1 false false", "b https://a.invalid/mcp false true",
			"openai  true false", "gemini  true false", "gemini https://g.invalid true false", "groq https://q.invalid/v1 true false",
		}},
		{validator(t)(text), error(nil)},
	})
}

func TestWhatCannotBeInterceptedIsRefused(t *testing.T) {
	at := func(address string) string { return "{mcp: '" + address + "', intercept: true}" }
	for _, c := range []badSuite{
		{withServer("{mcp: 'https://h', intercept: yes}"), 2, "true or false"},
		{withServer("{mcp: [a], intercept: true}"), 2, "`http: URL` or `mcp: URL`"},
		{withServer("{canned: {f: a}, intercept: true}"), 2, "`http: URL` or `mcp: URL`"},
		{withServer(at("http://LocalHost:80")), 2, "without a proxy"},
		{withServer(at("http://[::1]")), 2, "without a proxy"},
		{withServer(at("https://*.h")), 2, "one whole host"},
		{withServer(at("https://météo.invalid")), 2, "xn--"},
		{withServer(at("https://h:99999")), 2, "65535"},
		{withServer(at("https://h/a") + ",\n t: " + at("https://H:443/a/?b=c")), 3, `"s" and "t" intercept the same address`},
		{withServer(at("https://h:1/a") + ",\n t: " + at("http://h:1/b")), 3, "only one has https"},
		{withTop("intercept_models: true"), 2, "this suite has anthropic, gemini, openai"},
		{withTop("intercept_models: ['https://h']"), 2, "under `upstreams` first"},
		{withTop("upstreams: {mine: 'http://localhost'}\nintercept_models: mine"), 3, "without a proxy"},
		{withAgent("{model: openai/m}\nintercept_models: [openai]"), 3, "no `command`"},
		{withAgent("{url: 'http://h', listen: '127.0.0.1:9'}\nintercept_models: [openai]"), 3, "no `command`"},
	} {
		_, err := parse(suiteFile, []byte(c.text))
		if got := fmt.Sprint(err); !strings.HasPrefix(got, fmt.Sprintf("%s:%d:", suiteFile, c.line)) || !strings.Contains(got, c.words) {
			t.Errorf("want %q on line %d of\n%s\ngot %s", c.words, c.line, c.text, got)
		}
	}
}
