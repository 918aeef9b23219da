version: 1
before_each: [install, -D, settings.json, "{{scratch}}/.gemini/settings.json"]
agent:
  command: [node_modules/.bin/gemini, --skip-trust, --yolo]
  workspace: ../repo
  env:
    HOME: "{{scratch}}"
    GEMINI_CLI_NO_RELAUNCH: "true" # It otherwise starts twice, to enlarge its heap.
roles:
  router: {system: Task Routing AI}
tools:
  local: {in_process: [read_file, replace, run_shell_command]}
match:
  mask: ["Today's date is [^(]+"]
  bind: ['_\d{13}_'] # It names each call by the time.
  ignore_results: [run_shell_command]
checks:
  - sequence: [read_file, replace]
  - budget: {role: router, model_calls: 1}
  - changed: [basket.py]
  - exec: [python3, -m, unittest]
cases:
  - name: fix
    input: The discount is taken in pence, but is a percentage. Fix it.
    script:
      - &route {role: router, say: '{"complexity_reasoning": "One line.", "complexity_score": 20}'}
      - &read {call: {tool: read_file, args: {file_path: "{{workspace}}/basket.py"}}}
      - call:
          tool: replace
          args:
            file_path: "{{workspace}}/basket.py"
            instruction: Take the discount as a percentage.
            old_string: "- percent_off"
            new_string: "* (100 - percent_off) // 100"
      - call: {tool: run_shell_command, args: {command: python3 -m unittest}}
      - say: I fixed {{workspace}}/basket.py.
    checks:
      - executed: run_shell_command
      - contains: I fixed {{workspace}}/basket.py.

  - name: wrong-fix
    input: Fix the discount.
    expect: {fail: exec}
    script:
      - *route
      - *read
      - call:
          tool: replace
          args:
            file_path: basket.py
            instruction: Take the discount as a percentage.
            old_string: "- percent_off"
            new_string: "* percent_off // 100"
      - say: Fixed.
