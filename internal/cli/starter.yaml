# yaml-language-server: $schema=offbook.schema.json
version: 1

agent:
  # With `model`, Offbook itself makes one call for each case.
  model: openai/gpt-4.1-mini
  system: You answer questions about a shop's returns. Returns are free for 30 days.
  prompt: "{{input}}"
  # To test your own agent, put its command in the place of those three keys.
  # It reads the input on stdin and prints its answer. Its SDK finds Offbook by itself.
  # command: [python3, agent.py]

# These apply to every case.
checks:
  - budget: {model_calls: 5}

cases:
  - name: return-window
    input: How long do I have to return a jacket?
    # A script stands in for the model. Remove it to record a real one.
    script:
      - say: You can return it free of charge for 30 days.
    checks:
      - contains: 30 days
      - not: {icontains: "I don't know"}
