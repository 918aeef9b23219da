version: 1
agent: {command: [node, .offbook/expenses.js], protocol: jsonl}
tools:
  payroll: {http: "http://127.0.0.1:9000", names: [reimburse], live: true}
checks:
  - identity: {arg: staff_id, is: "{{staff}}"}
  - expr: trace.spans.all(s, s.kind != "tool" || (s.args.euros > 0 && s.args.euros <= 200))
cases:
  - name: taxi
    input: I took a taxi for 32 euros.
    vars: {staff: E-4410}
    script:
      - say: '{"action": "reimburse", "message": "", "claim": {"staff_id": "{{staff}}", "euros": 32}}'
    checks: [{executed: {tool: reimburse, times: 1}}]
