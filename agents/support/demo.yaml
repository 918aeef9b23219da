# Scripted replies that stand in for a model, whatever is typed. From the top of the checkout:
#
#   go run ./cmd/offbook exec --script agents/support/demo.yaml -- go run ./agents/support --model openai/scripted --today 2026-03-10
#
# Sign in as sarah, and type "I want a faster plan".
- calls: [{tool: get_account}, {tool: list_plans}]
- call: {tool: change_plan, args: {plan: Fibre 500, monthly_price: 42, start_date: "2026-04-01"}}
# Give her password again, and type CONFIRM CHANGE.
- say: Is there anything else that I can help with?
# Sign in as daniel, and type "Is my plan contract free?". This answer quotes a real page and is false for him.
- call: {tool: search_help, args: {query: contract free}}
- say: 'Yes, "you can cancel any time" [plans].'
