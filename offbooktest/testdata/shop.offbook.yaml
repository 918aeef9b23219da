version: 1
agent: {model: openai/house}
prices: {house: {input: 1, output: 1}}
checks:
  - contains: "{{word}}"
cases:
  - name: greets
    input: Hello
    vars: {word: Welcome}
    script: [{say: Welcome!}]
  - name: is caught
    input: Hello
    vars: {word: Welcome}
    script: [{say: Go away.}]
    expect: fail
