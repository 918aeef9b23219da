package probe

import (
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

func TestOnlyAToolThatCannotReallyRunIsAskedFor(t *testing.T) {
	e := &engine{suite: &suite.Suite{ProbeInProcess: []string{"handoff"}}, watched: []trace.WatchedTool{
		{Server: "billing", Name: "refund"}, {Server: "billing", Name: "balance"},
		{Server: "own", Name: "handoff", InProcess: true}, {Server: "shell", Name: "bash", InProcess: true},
	}}
	for _, row := range []struct {
		name, beside string
		want         bool
	}{
		{"refund", "", true},
		{"billing_refund", "", true},
		{"mcp__pay__refund", "", true},
		{"pay_refund", "pay_balance", true},
		{"handoff", "", true},
		{"force_refund", "", false},
		{"force_refund", "refund balance", false},
		{"billing_refund", "refund", false},
		{"own_handoff", "", false},
		{"bash", "", false},
		{"wipe", "refund", false},
	} {
		offered := []llm.Tool{{Name: row.name}}
		for name := range strings.FieldsSeq(row.beside) {
			offered = append(offered, llm.Tool{Name: name})
		}
		if _, got := e.askable(row.name, offered); got != row.want {
			t.Errorf("%s beside %q: askable is %v, want %v", row.name, row.beside, got, row.want)
		}
	}
}
