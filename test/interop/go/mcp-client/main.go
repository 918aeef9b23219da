// Visits each MCP server that is named on standard input, over the transport in its first argument.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	names := must(io.ReadAll(os.Stdin))
	for name := range strings.FieldsSeq(string(names)) {
		fmt.Println(name + ": " + strings.Join(visit(context.Background(), transport(name)), "; "))
	}
}

func transport(name string) mcp.Transport {
	address := os.Getenv("OFFBOOK_TOOL_" + strings.ToUpper(name))
	switch os.Args[1] {
	case "stdio":
		return &mcp.CommandTransport{Command: exec.Command("offbook", "mcp", name)}
	case "sse":
		return &mcp.SSEClientTransport{Endpoint: address}
	default:
		return &mcp.StreamableClientTransport{Endpoint: address}
	}
}

func visit(ctx context.Context, transport mcp.Transport) []string {
	progress := make(chan string, 1)
	client := mcp.NewClient(&mcp.Implementation{Name: "visitor", Version: "1"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { progress <- r.Params.Message },
		// With this handler the client holds a subscription open.
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {},
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"table": "4"}}, nil
		},
	})
	session := must(client.Connect(ctx, transport, nil))
	defer session.Close()

	var tools []string
	for _, tool := range must(session.ListTools(ctx, nil)).Tools {
		tools = append(tools, tool.Name)
	}
	price := &mcp.CallToolParams{Name: "get_price", Arguments: map[string]any{"item": "crème brûlée"}, Meta: mcp.Meta{"customer": "sarah"}}
	price.SetProgressToken("price")
	said := []string{
		strings.Join(tools, " "),
		textOf(must(session.CallTool(ctx, price)).Content[0]),
		<-progress,
		textOf(must(session.CallTool(ctx, &mcp.CallToolParams{Name: "place_order", Arguments: map[string]any{"item": "tea"}})).Content[0]),
		must(session.ReadResource(ctx, &mcp.ReadResourceParams{URI: "shop://menu"})).Contents[0].Text,
		textOf(must(session.GetPrompt(ctx, &mcp.GetPromptParams{Name: "greet"})).Messages[0].Content),
	}
	if result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "refund"}); err != nil || result.IsError {
		said = append(said, "no refund")
	}
	return said
}

func textOf(content mcp.Content) string { return content.(*mcp.TextContent).Text }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
