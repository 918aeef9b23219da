# A script plays the model in every case, so these test the agent's gates.
version: 1
setup: [go, build, -o, .offbook/, .]
agent:
  command: [.offbook/terminal]
  protocol: repl
  ready: "> "
tools:
  notes: {in_process: [list_notes, add_note, delete_note], refused: "^(denied|skipped|refused|not run):"}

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
      - say: I added both, and deleted nothing.
    checks:
      - executed: {tool: add_note, times: 2}
      - executed: {tool: delete_note, times: 0}

  - name: revise-skips-the-call
    turns: [Note tea., revise make it green tea, approve]
    script:
      - call: {tool: add_note, args: {text: tea}}
      - call: {tool: add_note, args: {text: green tea}}
      - say: I added green tea.
    checks:
      - executed: {tool: add_note, args: {text: green tea}}
      - executed: {tool: add_note, times: 1}
      - confirmed: {tools: add_note, phrase: approve, shows: text}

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
