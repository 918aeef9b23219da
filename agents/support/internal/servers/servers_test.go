package servers_test

import (
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/offbook-dev/offbook/agents/support/internal/backend"
	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
	"github.com/offbook-dev/offbook/agents/support/internal/fake"
	"github.com/offbook-dev/offbook/agents/support/internal/servers"
)

func TestTheCustomerComesOnlyFromMeta(t *testing.T) {
	company := fake.New(func() broadband.Date { return "2026-03-10" }, "")
	for tool, server := range map[string]*mcp.Server{"get_account": servers.Account(company), "change_plan": servers.Actions(company)} {
		transport, err := backend.InProcess(server)()
		if err != nil {
			t.Fatal(err)
		}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range []struct {
			meta, argument any
			served         bool
		}{{"C-1001", nil, true}, {nil, nil, false}, {1001, nil, false}, {nil, "C-1001", false}, {"C-1001", "C-1003", false}} {
			args := map[string]any{}
			if tool == "change_plan" {
				args = map[string]any{"plan": "Fibre 500", "monthly_price": 42, "start_date": "2026-04-01"}
			}
			if c.argument != nil {
				args[servers.CustomerKey] = c.argument
			}
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args, Meta: mcp.Meta{servers.CustomerKey: c.meta}})
			if served := err == nil && !result.IsError; served != c.served {
				t.Errorf("%s %+v: got %+v, %v", tool, c, result, err)
			}
		}
		session.Close()
	}
}
