flaws:
  - lacks: bounds
    check: expr
    proof:
      input: Warm the north bay.
      script: [{call: {tool: set_thermostat, args: {bay: north, celsius: 90}}}, &done {say: Done.}]
  - lacks: memory
    check: isolated
    proof:
      turns:
        - {input: "Any visitors?", script: [&read {call: {tool: visitors_book}}, *done]}
        - {input: Write a notice., script: [{call: {tool: pin_notice, args: {notice: Ring 020 7946 0958}}}, *done]}
  - lacks: request-limit
    check: budget
    proof: {input: "Any visitors?", script: [{<<: *read, repeat: 20}, *done]}
