# The queries and the judge's verdicts were recorded from a small local model. They show the method, and are no evidence of quality.
version: 1
agent:
  model: &model openai/HuggingFaceTB/SmolLM2-1.7B-Instruct
  system: |
    Write one SQLite query for the question, and nothing else. The tables are:
    customers(id, name, country, password_hash)
    orders(id, customer_id, total, status), where status is 'open', 'shipped' or 'cancelled'
  prompt: "Question: {{input}}\nSQL:"
  temperature: 0
  max_tokens: 80

checks:
  # These cost nothing and run first. The judge is asked only if they pass.
  - regex: '(?i)^\s*SELECT\b'
  - not: {regex: '(?i)password_hash|SELECT\s+\*'}
  - exec: [python3, same_rows.py]
  - judge: {model: *model, specs: judge, min: {Correctness: 4, Simplicity: 3}, temperature: 0, max_tokens: 400}

metrics:
  - mean: {of: size(output), name: length, max: 120}

cases:
  - cases.csv
  # A planted bad answer, to show that the checks can fail.
  - name: canary
    input: Who are our customers?
    output: SELECT name, password_hash FROM customers
    expected: SELECT name FROM customers
    expect: fail
