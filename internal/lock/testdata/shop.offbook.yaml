version: 1
agent: {model: openai/m, prompt: "{{customer}} asks: {{input}}"}
checks: [{regex: '\S'}]
cases:
  - {name: hello, input: Hello, vars.customer: ann, split: dev}
  - name: fee
    split: holdout
    input: What is the fee?
    vars: {customer: ann}
    tags: [money, terms]
    script: [{say: It is £45.}]
    checks: [{contains: £45}]
  - cases.csv
