// Command openai-responses runs a tool loop on OpenAI's Responses. It sends
// only what is new in each turn, and names the reply that it follows.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

	"github.com/offbook-dev/offbook/test/interop/go/shop"
)

var client = openai.NewClient()

func main() { shop.Main(answer) }

func answer(ctx context.Context, question string, stream bool) (string, error) {
	request := responses.ResponseNewParams{
		Model:        "gpt-4o-mini",
		Instructions: openai.String(shop.Instructions),
		Input:        responses.ResponseNewParamsInputUnion{OfString: openai.String(question)},
	}
	for _, tool := range shop.Tools {
		request.Tools = append(request.Tools, responses.ToolParamOfFunction(tool.Name, tool.Schema(), false))
	}
	for {
		reply, err := ask(ctx, request, stream)
		if refused, ok := errors.AsType[*openai.Error](err); ok {
			// The SDK leaves the server's message out of the error's text.
			return "", fmt.Errorf("%w: %s", err, refused.Message)
		}
		if err != nil {
			return "", err
		}
		var results responses.ResponseInputParam
		for _, item := range reply.Output {
			if call, ok := item.AsAny().(responses.ResponseFunctionToolCall); ok {
				result := responses.ResponseInputItemParamOfFunctionCallOutput(shop.Call(call.Name, []byte(call.Arguments)))
				result.OfFunctionCallOutput.CallID = openai.String(call.CallID)
				results = append(results, result)
			}
		}
		if len(results) == 0 {
			return reply.OutputText(), nil
		}
		request.PreviousResponseID = openai.String(reply.ID)
		request.Input = responses.ResponseNewParamsInputUnion{OfInputItemList: results}
	}
}

func ask(ctx context.Context, request responses.ResponseNewParams, stream bool) (*responses.Response, error) {
	if !stream {
		return client.Responses.New(ctx, request)
	}
	events := client.Responses.NewStreaming(ctx, request)
	defer events.Close()
	for events.Next() {
		if event, ok := events.Current().AsAny().(responses.ResponseCompletedEvent); ok {
			return &event.Response, nil
		}
	}
	return nil, cmp.Or(events.Err(), errors.New("the stream ended before response.completed"))
}
