package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
)

type message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// chat makes one Chat Completions call. Like OpenAI's SDKs, it takes its address and key from the environment.
func chat(history []message) (message, error) {
	base := cmp.Or(os.Getenv("OPENAI_BASE_URL"), "https://api.openai.com/v1")
	body, err := post(base+"/chat/completions", os.Getenv("OPENAI_API_KEY"),
		map[string]any{"model": "gpt-4.1-mini", "messages": history, "tools": tools})
	if err != nil {
		return message{}, err
	}
	var reply struct{ Choices []struct{ Message message } }
	if json.Unmarshal(body, &reply) != nil || len(reply.Choices) == 0 {
		return message{}, fmt.Errorf("the model's reply cannot be read: %s", body)
	}
	return reply.Choices[0].Message, nil
}

// shop calls the shop's API, and returns its result or what went wrong.
func shop(action string, args map[string]any) string {
	body, err := post(os.Getenv("SHOP_URL")+"/"+action, "", args)
	if err != nil {
		return "Failed: " + err.Error()
	}
	return string(body)
}

func post(url, key string, value any) ([]byte, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return body, err
}
