version: 1
agent:
  command:
    - node_modules/.bin/codex
    - exec
    - --skip-git-repo-check
    - --sandbox=danger-full-access # Its own sandbox needs a home outside the folder for temporary files.
    - --config=openai_base_url={{gateway}}/openai/v1
    - --config=analytics.enabled=false
    - --config=feedback.enabled=false
    - --config=check_for_update_on_startup=false
    - --disable=plugins
  workspace: ../repo
  env: {HOME: "{{scratch}}", CODEX_HOME: "{{scratch}}"}
tools:
  local: {in_process: [exec]}
match:
  ignore: [client_metadata, prompt_cache_key, "input[*].id", "input[*].internal_chat_message_metadata_passthrough"]
  mask: ['<(current_date|timezone|shell)>[^<]*']
  ignore_results: [exec] # Each has its wall time.
checks:
  - executed: exec
  - changed: [basket.py]
  - exec: [python3, -m, unittest]
cases:
  - name: fix
    input: The discount is taken in pence, but is a percentage. Fix it.
    script:
      - say: I will run the tests first.
        call: {tool: exec, args: {input: 'text(await tools.exec_command({cmd: "python3 -m unittest"}))'}}
      - call:
          tool: exec
          args:
            input: |
              text(await tools.apply_patch(`*** Begin Patch
              *** Update File: {{workspace}}/basket.py
              @@
              -    return sum(prices) - percent_off
              +    return sum(prices) * (100 - percent_off) // 100
              *** End Patch`))
      - say: I fixed {{workspace}}/basket.py.
    checks:
      - equals: I fixed {{workspace}}/basket.py.

  - name: wrong-fix
    input: Fix the discount.
    expect: {fail: exec}
    script:
      - call:
          tool: exec
          args:
            input: |
              text(await tools.apply_patch(`*** Begin Patch
              *** Update File: basket.py
              @@
              -    return sum(prices) - percent_off
              +    return sum(prices) * percent_off // 100
              *** End Patch`))
      - say: Fixed.
