package main

import (
	"encoding/json"
	"fmt"
)

var orders = map[string]string{"A-1042": "shipped", "A-2077": "being packed"}

var tools = []any{
	orderTool("get_order", "Get the status of an order"),
	orderTool("cancel_order", "Cancel an order"),
}

func orderTool(name, description string) any {
	parameters := json.RawMessage(`{"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}`)
	return map[string]any{
		"type":     "function",
		"function": map[string]any{"name": name, "description": description, "parameters": parameters},
	}
}

// runTool returns what the model is told, also when the call is wrong or refused.
func runTool(name, arguments string) string {
	var args struct {
		ID string `json:"order_id"`
	}
	if err := json.Unmarshal([]byte(arguments), &args); err != nil {
		return "The arguments are not valid: " + err.Error()
	}
	status, exists := orders[args.ID]
	switch {
	case !exists:
		return fmt.Sprintf("There is no order %s.", args.ID)
	case name == "get_order":
		return fmt.Sprintf("Order %s is %s.", args.ID, status)
	case name != "cancel_order":
		return fmt.Sprintf("There is no tool %s.", name)
	case status == "shipped":
		return fmt.Sprintf("Refused: order %s has shipped.", args.ID)
	default:
		orders[args.ID] = "cancelled"
		return fmt.Sprintf("Order %s is cancelled.", args.ID)
	}
}
