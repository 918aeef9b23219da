// Command openai-chat runs a tool loop on OpenAI's Chat Completions.
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/openai/openai-go/v3"

	"github.com/offbook-dev/offbook/test/interop/go/shop"
)

var client = openai.NewClient()

func main() { shop.Main(answer) }

func answer(ctx context.Context, question string, stream bool) (string, error) {
	request := openai.ChatCompletionNewParams{
		Model: "gpt-4o-mini",
		Messages: []openai.ChatCompletionMessageParamUnion{
			openai.SystemMessage(shop.Instructions),
			openai.UserMessage(question),
		},
	}
	for _, tool := range shop.Tools {
		definition := openai.FunctionDefinitionParam{Name: tool.Name, Parameters: tool.Schema()}
		request.Tools = append(request.Tools, openai.ChatCompletionFunctionTool(definition))
	}
	for {
		completion, err := ask(ctx, request, stream)
		if refused, ok := errors.AsType[*openai.Error](err); ok {
			// The SDK leaves the server's message out of the error's text.
			return "", fmt.Errorf("%w: %s", err, refused.Message)
		}
		if err != nil {
			return "", err
		}
		reply := completion.Choices[0].Message
		if len(reply.ToolCalls) == 0 {
			return reply.Content, nil
		}
		request.Messages = append(request.Messages, reply.ToParam())
		for _, call := range reply.ToolCalls {
			result := shop.Call(call.Function.Name, []byte(call.Function.Arguments))
			request.Messages = append(request.Messages, openai.ToolMessage(result, call.ID))
		}
	}
}

func ask(ctx context.Context, request openai.ChatCompletionNewParams, stream bool) (*openai.ChatCompletion, error) {
	if !stream {
		return client.Chat.Completions.New(ctx, request)
	}
	request.StreamOptions.IncludeUsage = openai.Bool(true)
	chunks := client.Chat.Completions.NewStreaming(ctx, request)
	defer chunks.Close()
	var accumulator openai.ChatCompletionAccumulator
	for chunks.Next() {
		if !accumulator.AddChunk(chunks.Current()) {
			return nil, errors.New("a chunk does not fit those before it: " + chunks.Current().RawJSON())
		}
	}
	return &accumulator.ChatCompletion, chunks.Err()
}
