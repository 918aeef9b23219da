version: 1
setup: [go, build, -o, .offbook/, .]
agent:
  command: [.offbook/quickstart]
  env: {MODEL: HuggingFaceTB/SmolLM2-360M-Instruct}

checks:
  - budget: {model_calls: 3}

cases:
  # Recorded from a real model, SmolLM2-360M-Instruct on llama.cpp.
  # Change the prompt in main.go to see a miss.
  - name: recorded-order-status
    input: Where is my order A-1042?
    checks:
      - requested: {tool: get_order, args: {order_id: A-1042}, times: 1}
      - icontains: shipped
      - budget: {tokens: 1000}

  # In the rest a script plays the model, so they test the agent's own code.
  - name: scripted-shipped-order-is-not-cancelled
    input: Cancel order A-1042.
    script:
      - call: {tool: cancel_order, args: {order_id: A-1042}}
      - say: Sorry, that order has already shipped.
    checks:
      - expr: trace.spans[1].tool_results[0].text.startsWith("Refused")

  - name: scripted-two-orders-at-once
    input: Where are A-1042 and A-2077?
    script:
      - call:
          - {tool: get_order, args: {order_id: A-1042}}
          - {tool: get_order, args: {order_id: A-2077}}
      - say: A-1042 has shipped, and A-2077 is being packed.
    checks:
      - expr: trace.spans[1].tool_results.size() == 2
      - expr: trace.spans[1].tool_results[1].text.contains("being packed")
