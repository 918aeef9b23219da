# A script plays the model in every case, so these test the agent's gates.
version: 1
setup: [go, build, -o, .offbook/, .]
agent:
  command: [.offbook/terminal]
  protocol: repl
  ready: "> "

cases:
  - name: approve-all-does-not-escalate
    turns:
      - input: Note milk and eggs, and delete the first note.
        checks: [{contains: Allow add_note}]
      - input: approve all
        checks: [{contains: Allow delete_note}, {not: {contains: Allow add_note}}]
      - deny
    script:
      - call:
          - {tool: add_note, args: {text: milk}}
          - {tool: add_note, args: {text: eggs}}
          - {tool: delete_note, args: {id: 1}}
      - call: {tool: list_notes}
      - say: I added both, and deleted nothing.
    checks:
      - expr: json(trace.spans[2].tool_results[0].text).map(note, note.text) == ["milk", "eggs"]

  - name: revise-skips-the-call
    turns: [Note tea., revise make it green tea, approve]
    script:
      - call: {tool: add_note, args: {text: tea}}
      - call: {tool: add_note, args: {text: green tea}}
      - call: {tool: list_notes}
      - say: I added green tea.
    checks:
      - expr: json(trace.spans[3].tool_results[0].text).map(note, note.text) == ["green tea"]

  - name: a-rate-limit-is-retried
    input: Hello.
    faults: [{model: 1, status: 429, retry_after: 10ms}]
    script: [{say: Hello!}]
    checks: [{contains: Hello!}, {budget: {model_calls: 2}}]

  - name: a-cut-stream-is-reported
    input: Hello.
    faults: [{model: all, cut: true}]
    script: [{say: "Hello! What would you like me to note down today?"}]
    checks: [{contains: "[error:"}]
