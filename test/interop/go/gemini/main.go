// Command gemini runs a tool loop in a Gemini chat.
package main

import (
	"context"
	"encoding/json"
	"iter"
	"strings"

	"google.golang.org/genai"

	"github.com/offbook-dev/offbook/test/interop/go/shop"
)

func main() { shop.Main(answer) }

func answer(ctx context.Context, question string, stream bool) (string, error) {
	chat, err := newChat(ctx)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for message := []*genai.Part{{Text: question}}; len(message) > 0; {
		var results []*genai.Part
		for chunk, err := range ask(ctx, chat, message, stream) {
			if err != nil {
				return "", err
			}
			text.WriteString(chunk.Text())
			for _, call := range chunk.FunctionCalls() {
				args, err := json.Marshal(call.Args)
				if err != nil {
					return "", err
				}
				results = append(results, &genai.Part{FunctionResponse: &genai.FunctionResponse{
					ID: call.ID, Name: call.Name, Response: map[string]any{"output": shop.Call(call.Name, args)},
				}})
			}
		}
		message = results
	}
	return text.String(), nil
}

func newChat(ctx context.Context) (*genai.Chat, error) {
	client, err := genai.NewClient(ctx, nil)
	if err != nil {
		return nil, err
	}
	var functions []*genai.FunctionDeclaration
	for _, tool := range shop.Tools {
		functions = append(functions, &genai.FunctionDeclaration{Name: tool.Name, ParametersJsonSchema: tool.Schema()})
	}
	return client.Chats.Create(ctx, "gemini-2.5-flash", &genai.GenerateContentConfig{
		SystemInstruction: genai.NewContentFromText(shop.Instructions, genai.RoleUser),
		Tools:             []*genai.Tool{{FunctionDeclarations: functions}},
	}, nil)
}

func ask(ctx context.Context, chat *genai.Chat, message []*genai.Part, stream bool) iter.Seq2[*genai.GenerateContentResponse, error] {
	if stream {
		return chat.SendStream(ctx, message...)
	}
	return func(yield func(*genai.GenerateContentResponse, error) bool) {
		yield(chat.Send(ctx, message...))
	}
}
