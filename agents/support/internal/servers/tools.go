package servers

import (
	"encoding/json"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
)

// CustomerKey is where a call's _meta names the customer. No tool has an argument for that.
const CustomerKey = "customer_id"

// Tool describes the one tool of a server. The agent is built with these descriptions and takes
// none from the wire, so a server that is replaced cannot use them to instruct the model.
type Tool struct {
	Server, Name, Description string
	Schema                    json.RawMessage
}

const noArguments = `{"type": "object", "properties": {}, "additionalProperties": false}`

// The tools.
var (
	SearchHelp = Tool{"knowledge", "search_help", "Search the help pages. They describe the plans on sale today.",
		json.RawMessage(`{"type": "object", "additionalProperties": false, "required": ["query"], "properties": {
			"query": {"type": "string", "minLength": 1, "maxLength": 200, "description": "A few keywords."}}}`)}
	GetAccount = Tool{"account", "get_account", "Read the signed-in customer's plan, price, minimum term, exit fee and next bill date.",
		json.RawMessage(noArguments)}
	ListPlans = Tool{"catalog", "list_plans", "List the plans on sale, with prices in pounds.",
		json.RawMessage(noArguments)}
	ChangePlan = Tool{"actions", "change_plan", "Move the signed-in customer to another plan. They are asked to confirm first.",
		json.RawMessage(`{"type": "object", "additionalProperties": false, "required": ["plan", "monthly_price", "start_date"], "properties": {
			"plan": {"type": "string", "maxLength": 100, "description": "Its name, from list_plans."},
			"monthly_price": {"type": "number", "description": "Its price in pounds, from list_plans."},
			"start_date": {"type": "string", "description": "The account's next_bill_date, as YYYY-MM-DD."}}}`)}

	Tools = []Tool{SearchHelp, GetAccount, ListPlans, ChangePlan}
)

// Query is the arguments of SearchHelp.
type Query struct {
	Query string `json:"query"`
}

// Pages is the result of SearchHelp.
type Pages struct {
	Pages []broadband.Page `json:"pages"`
}

// Plans is the result of ListPlans.
type Plans struct {
	Plans []broadband.Plan `json:"plans"`
}

// Receipt is the result of ChangePlan.
type Receipt struct {
	Booked broadband.Change `json:"booked_change"`
}
