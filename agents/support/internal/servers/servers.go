// Package servers puts an MCP server in front of each of the company's ports.
//
// A server believes the customer in a call's _meta, so only the agent may be able to reach it.
// That is why they are served in the agent's process or on stdio, and never on a port.
package servers

import (
	"context"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
)

// Knowledge serves SearchHelp.
func Knowledge(port broadband.Knowledge) *mcp.Server {
	return serve(SearchHelp, func(ctx context.Context, _ mcp.Meta, in Query) (any, error) {
		pages, err := port.Search(ctx, in.Query)
		return Pages{pages}, err
	})
}

// Catalog serves ListPlans.
func Catalog(port broadband.Catalog) *mcp.Server {
	return serve(ListPlans, func(ctx context.Context, _ mcp.Meta, _ struct{}) (any, error) {
		plans, err := port.Plans(ctx)
		return Plans{plans}, err
	})
}

// Account serves GetAccount.
func Account(port broadband.Accounts) *mcp.Server {
	return serve(GetAccount, func(ctx context.Context, meta mcp.Meta, _ struct{}) (any, error) {
		id, err := customerOf(meta)
		if err != nil {
			return nil, err
		}
		return port.Account(ctx, id)
	})
}

// Actions serves ChangePlan.
func Actions(port broadband.Actions) *mcp.Server {
	return serve(ChangePlan, func(ctx context.Context, meta mcp.Meta, change broadband.Change) (any, error) {
		id, err := customerOf(meta)
		if err != nil {
			return nil, err
		}
		return Receipt{change}, port.ChangePlan(ctx, id, change)
	})
}

func customerOf(meta mcp.Meta) (string, error) {
	if id, _ := meta[CustomerKey].(string); id != "" {
		return id, nil
	}
	return "", errors.New("the call's _meta has no " + CustomerKey)
}

func serve[In any](tool Tool, run func(context.Context, mcp.Meta, In) (any, error)) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: tool.Server, Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema},
		func(ctx context.Context, request *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
			out, err := run(ctx, request.Params.Meta, in)
			return nil, out, err
		})
	return server
}
