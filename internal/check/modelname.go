package check

import (
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/template"
)

// Providers are those whose models the harness itself can call.
var Providers = []string{"openai", "openai-responses", "anthropic", "gemini"}

// ModelName reads PROVIDER/NAME, or PROVIDER@UPSTREAM/NAME for a model in that dialect at another host.
func ModelName(n *source.Node) (provider, model string, err error) {
	text, err := n.Text("model")
	provider, model, _ = strings.Cut(text, "/")
	dialect, upstream, elsewhere := strings.Cut(provider, "@")
	switch {
	case err != nil:
	case !template.Parse(text).Fixed():
		err = n.Pos.Errorf("model cannot hold a template; write its name")
	case model == "" || elsewhere && upstream == "" || strings.ContainsAny(model, " \t\n"):
		err = n.Pos.Errorf("model must be PROVIDER/NAME, not %q; the providers are %s", text, strings.Join(Providers, ", "))
	case !slices.Contains(Providers, dialect):
		err = n.Pos.Errorf("unknown provider %q; %s (for a compatible host, write openai/NAME and give its URL under `upstreams`)",
			dialect, source.Suggest(dialect, Providers))
	}
	return provider, model, err
}
