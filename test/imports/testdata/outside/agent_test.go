package outside

import (
	"context"
	"testing"

	"github.com/offbook-dev/offbook/kit/capability"
	"github.com/offbook-dev/offbook/kit/evidence"
	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/llm/provider"
	"github.com/offbook-dev/offbook/kit/loop"
	"github.com/offbook-dev/offbook/offbooktest"
)

func TestADeniedRefundDoesNotRun(t *testing.T) {
	g := offbooktest.Script(t, offbooktest.Call("refund", nil), offbooktest.Say("I may not refund it."))
	model, err := provider.New("anthropic/any", &provider.Options{BaseURL: g.BaseURL("anthropic"), APIKey: g.Key("anthropic")})
	if err != nil {
		t.Fatal(err)
	}
	refund := loop.Func(loop.Tool{Name: "refund"}, func(context.Context, struct{}) (string, error) {
		t.Error("it ran with no confirmation")
		return "", nil
	})
	result, err := loop.Agent{Model: model, Tools: []loop.Tool{refund}}.Run(t.Context(), []llm.Message{llm.User("Refund me.")})
	if err != nil || !evidence.Contains(result.Text, "may  not") {
		t.Fatal(result, err)
	}
	g.Check(result.Text, `[{requested: refund}, {expr: "trace.spans[1].tool_results[0].is_error"}]`)
	if _, err := capability.New(capability.Spec{}); err == nil {
		t.Error("a graph with no steps was built")
	}
}
