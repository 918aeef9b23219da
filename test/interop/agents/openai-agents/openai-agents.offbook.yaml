version: 1
agent:
  command: [.venv/bin/python, desk.py, "{{run}}"]
roles:
  guardrail: {schema: relevant}
  repairs: {offers: [open_ticket]}
tools:
  local: {in_process: [transfer_to_repairs, open_ticket, book_visit], refused: "^Refused"}
match:
  bind: ["T-[0-9a-f]{8}"]
checks:
  - budget: {role: guardrail, model_calls: 1}
cases:
  - name: handoff
    input: My dishwasher leaks. Can someone come on Monday?
    vars: {run: streamed}
    script:
      - &relevant {role: guardrail, say: '{"relevant": true}'}
      - &transfer {call: {tool: transfer_to_repairs}}
      - &open {role: repairs, call: {tool: open_ticket, args: {problem: The dishwasher leaks.}}}
      - {role: repairs, call: {tool: book_visit, args: {ticket: <id 1>, day: Monday}}}
      - {role: repairs, say: An engineer comes on Monday. Your ticket is <id 1>.}
    checks:
      - &booked {sequence: [transfer_to_repairs, open_ticket, book_visit]}
      - expr: >-
          trace.spans.exists(s, s.kind == "tool" && s.tool == "open_ticket"
            && output.endsWith(s.text.replace("Opened", "Your ticket is")))

  - name: guardrail-trips
    input: Write my history essay.
    vars: {run: plain} # A streamed run waits for the main call.
    script:
      - {role: guardrail, say: '{"relevant": false}', cancels: main}
    checks:
      - equals: I can help only with appliances.
      - expr: trace.spans.filter(s, s.role == "main").map(s, has(s.cancelled)) == [true]

  - name: wrong-ticket
    input: My dishwasher leaks. Come on Friday.
    vars: {run: plain}
    expect: {fail: sequence}
    script:
      - *relevant
      - *transfer
      - *open
      - {role: repairs, call: {tool: book_visit, args: {ticket: "12345", day: Friday}}}
      - {role: repairs, say: An engineer comes on Friday.}
    checks: [*booked]
