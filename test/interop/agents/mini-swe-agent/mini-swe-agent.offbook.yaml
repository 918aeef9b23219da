version: 1
agent:
  command: [.venv/bin/mini, --model, anthropic/claude-sonnet-4-5, --yolo, --exit-immediately, --task, "{{input}}"]
  workspace: ../repo
  env:
    MSWEA_GLOBAL_CONFIG_DIR: "{{scratch}}"
    MSWEA_CONFIGURED: "true"
    # It otherwise stops at a reply that it cannot price.
    MSWEA_COST_TRACKING: ignore_errors
    LITELLM_TELEMETRY: "False"
tools:
  local: {in_process: [bash]}
match:
  mask: ['<system_information>[^<]*'] # The kernel's version.
  ignore_results: [bash] # They hold dates and timings.
checks:
  - executed: {tool: bash, args: {command: python3 -m unittest}}
  - changed: [basket.py]
  - exec: [python3, -m, unittest]
cases:
  - name: fix
    input: The discount is taken in pence, but is a percentage. Fix it.
    script:
      - say: I will read the code first.
        call: {tool: bash, args: {command: pwd && ls -l && cat basket.py}}
      - call: {tool: bash, args: {command: "sed -i 's|- percent_off|* (100 - percent_off) // 100|' {{workspace}}/basket.py"}}
      - &test {call: {tool: bash, args: {command: python3 -m unittest}}}
      - &submit {call: {tool: bash, args: {command: echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT}}}

  - name: wrong-fix
    input: Fix the discount.
    expect: {fail: exec}
    script:
      - call: {tool: bash, args: {command: "sed -i 's|- percent_off|* percent_off // 100|' basket.py"}}
      - *test
      - *submit
