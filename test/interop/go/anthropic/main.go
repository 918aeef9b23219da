// Command anthropic runs a tool loop on Anthropic's Messages.
package main

import (
	"context"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"

	"github.com/offbook-dev/offbook/test/interop/go/shop"
)

var client = anthropic.NewClient()

func main() { shop.Main(answer) }

func answer(ctx context.Context, question string, stream bool) (string, error) {
	request := anthropic.MessageNewParams{
		Model:     "claude-haiku-4-5",
		MaxTokens: 1024,
		System:    []anthropic.TextBlockParam{{Text: shop.Instructions}},
		Messages:  []anthropic.MessageParam{anthropic.NewUserMessage(anthropic.NewTextBlock(question))},
	}
	for _, tool := range shop.Tools {
		schema := anthropic.ToolInputSchemaParam{Properties: tool.Properties}
		request.Tools = append(request.Tools, anthropic.ToolUnionParamOfTool(schema, tool.Name))
	}
	for {
		reply, err := ask(ctx, request, stream)
		if err != nil {
			return "", err
		}
		var text strings.Builder
		var results []anthropic.ContentBlockParamUnion
		for _, block := range reply.Content {
			switch block := block.AsAny().(type) {
			case anthropic.TextBlock:
				text.WriteString(block.Text)
			case anthropic.ToolUseBlock:
				results = append(results, anthropic.NewToolResultBlock(block.ID, shop.Call(block.Name, block.Input), false))
			}
		}
		if reply.StopReason != anthropic.StopReasonToolUse {
			return text.String(), nil
		}
		request.Messages = append(request.Messages, reply.ToParam(), anthropic.NewUserMessage(results...))
	}
}

func ask(ctx context.Context, request anthropic.MessageNewParams, stream bool) (*anthropic.Message, error) {
	if !stream {
		return client.Messages.New(ctx, request)
	}
	events := client.Messages.NewStreaming(ctx, request)
	defer events.Close()
	var reply anthropic.Message
	for events.Next() {
		if err := reply.Accumulate(events.Current()); err != nil {
			return nil, err
		}
	}
	return &reply, events.Err()
}
