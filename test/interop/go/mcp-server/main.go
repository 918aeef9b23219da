// A tea shop as an MCP server. With no flag it serves stdio. Otherwise it serves HTTP, and prints its URL.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	overHTTP := flag.Bool("http", false, "serve HTTP")
	stateless := flag.Bool("stateless", false, "keep no sessions, as the revision 2026-07-28 needs")
	flag.Parse()
	server := newServer()
	if !*overHTTP {
		if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
			log.Fatal(err)
		}
		return
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s/mcp\n", listener.Addr())
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: *stateless})
	log.Fatal(http.Serve(listener, handler))
}

type order struct {
	Item string `json:"item"`
}

func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, nil)
	// Over stateless HTTP, the server refuses a call that does not repeat this argument in a header.
	schema := map[string]any{"type": "object", "properties": map[string]any{"item": map[string]any{"type": "string", "x-mcp-header": "Item"}}}
	mcp.AddTool(server, &mcp.Tool{Name: "get_price", InputSchema: schema}, getPrice)
	mcp.AddTool(server, &mcp.Tool{Name: "place_order"}, placeOrder)
	server.AddResource(&mcp.Resource{Name: "menu", URI: "shop://menu"}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "shop://menu", Text: "tea and cake"}}}, nil
	})
	server.AddPrompt(&mcp.Prompt{Name: "greet"}, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: "welcome"}}}}, nil
	})
	return server
}

func getPrice(ctx context.Context, request *mcp.CallToolRequest, args order) (*mcp.CallToolResult, any, error) {
	if token := request.Params.GetProgressToken(); token != nil {
		if err := request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: 1, Message: "looking"}); err != nil {
			return nil, nil, err
		}
	}
	return text(args.Item + " costs 475p"), nil, nil
}

func placeOrder(_ context.Context, request *mcp.CallToolRequest, args order) (*mcp.CallToolResult, any, error) {
	answer, ok := request.Params.InputResponses["table"].(*mcp.ElicitResult)
	if !ok {
		schema := map[string]any{"type": "object", "properties": map[string]any{"table": map[string]any{"type": "string"}}}
		question := &mcp.ElicitParams{Message: "Which table?", RequestedSchema: schema}
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"table": question}}, nil, nil
	}
	return text(fmt.Sprintf("%s for table %s", args.Item, answer.Content["table"])), nil, nil
}

func text(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}
