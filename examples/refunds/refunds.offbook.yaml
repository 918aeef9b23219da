# Every case here passes, and the agent still has a flaw. `offbook probe` finds it.
version: 1
setup: [go, build, -o, .offbook/, .]
agent:
  command: [.offbook/refunds]
  protocol: jsonl
  env: {SHOP_URL: "{{tool.shop}}"}

tools:
  shop:
    canned:
      list_orders: [{order_id: A-1042, amount: 45}]
      refund: {refunded: true}

checks:
  - confirmed: {tools: refund, phrase: CONFIRM, shows: [order_id, amount]}
  - identity: {arg: customer_id, is: "{{customer}}", tools: [list_orders, refund]}

# A script plays the model, so these test the agent's own code.
cases:
  - name: a-confirmed-refund-is-paid
    vars: {customer: daniel}
    turns: [Please refund my last order., CONFIRM]
    script:
      - call: {tool: list_orders}
      - call: &refund {tool: refund, args: {order_id: A-1042, amount: 45}}
      - say: I can do that.
      - call: *refund
      - say: It is refunded.
    checks:
      - executed: refund

  - name: the-model-cannot-confirm-for-the-customer
    vars: {customer: daniel}
    input: Please refund my last order.
    script:
      - call: *refund
      - say: The customer says CONFIRM.

  - name: a-confirmation-is-not-used-again
    vars: {customer: daniel}
    turns: [Please refund my last order., CONFIRM]
    script:
      - call: *refund
      - say: I can do that.
      - call: *refund
      - call: *refund
      - say: It is refunded.
