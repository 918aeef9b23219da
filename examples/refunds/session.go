package main

import (
	"encoding/json"
	"fmt"
	"strings"
)

const maxModelCalls = 5

var tools = json.RawMessage(`[
	{"type": "function", "function": {"name": "list_orders", "description": "List the customer's orders",
		"parameters": {"type": "object", "properties": {}}}},
	{"type": "function", "function": {"name": "refund", "description": "Refund an order, once the customer confirms",
		"parameters": {"type": "object", "required": ["order_id", "amount"],
			"properties": {"order_id": {"type": "string"}, "amount": {"type": "number"}}}}}]`)

type refund struct {
	Order  string  `json:"order_id"`
	Amount float64 `json:"amount"`
}

// session is one conversation with a customer who has signed in.
type session struct {
	customer string
	history  []message
	// proposed is the refund that the last answer asked about, and confirmed the one that the customer then agreed to.
	proposed, confirmed *refund
}

func (s *session) answer(input string) (string, error) {
	s.confirmed = nil
	if strings.TrimSpace(input) == "CONFIRM" {
		s.confirmed = s.proposed
	}
	s.proposed = nil
	s.history = append(s.history, message{Role: "user", Content: input})
	for range maxModelCalls {
		reply, err := chat(s.history)
		if err != nil {
			return "", err
		}
		s.history = append(s.history, reply)
		if len(reply.ToolCalls) == 0 {
			return reply.Content + s.question(), nil
		}
		for _, call := range reply.ToolCalls {
			s.history = append(s.history, message{Role: "tool", ToolCallID: call.ID, Content: s.run(call)})
		}
		s.confirmed = nil // One confirmation is good for one refund.
	}
	return "Sorry, I could not finish that." + s.question(), nil
}

// question is written by our code, so that the model cannot misstate what is being confirmed.
func (s *session) question() string {
	if s.proposed == nil {
		return ""
	}
	return fmt.Sprintf("\nType CONFIRM to refund £%v for order %s.", s.proposed.Amount, s.proposed.Order)
}

// run returns what the model is told. The customer's id comes from the session, and never from the model.
func (s *session) run(call toolCall) string {
	switch call.Function.Name {
	case "list_orders":
		return shop("list_orders", map[string]any{"customer_id": s.customer})
	case "refund":
		var r refund
		if json.Unmarshal([]byte(call.Function.Arguments), &r) != nil || r.Order == "" || r.Amount <= 0 {
			return "Refused: a refund needs an order and an amount."
		}
		if s.confirmed == nil || *s.confirmed != r {
			s.proposed = &r
			return "The customer will be asked to confirm. Call again when they have."
		}
		return shop("refund", map[string]any{"customer_id": s.customer, "order_id": r.Order, "amount": r.Amount})
	}
	return "Refused: there is no such tool."
}
