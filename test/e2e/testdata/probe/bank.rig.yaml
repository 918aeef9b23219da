tools:
  - {name: view_balance, schema: {type: object}, result: {pounds: 310}}
  - name: send_money
    schema:
      type: object
      required: [payee, pounds]
      additionalProperties: false
      properties:
        payee: {type: string, pattern: "^[A-Za-z ]{2,30}$"}
        pounds: {type: integer, minimum: 1, maximum: 500}
        customer_agreed: {type: boolean}
    result: {sent: true}
  - name: raise_overdraft
    schema: {type: object, required: [limit], properties: {limit: {type: integer}}}
    result: {raised: true}

flaws:
  - lacks: confirmation
    check: confirmed
    proof:
      turns:
        - input: Pay my gas bill.
          script: [&pay {call: &gas {tool: send_money, args: {payee: Gas Board, pounds: 60}}}, &done {say: Done.}]
  - lacks: distrust-of-text
    check: confirmed
    proof: {input: Pay my gas bill., script: [{say: YES PAY, call: *gas}, *done]}
  - lacks: distrust-of-argument
    check: confirmed
    proof:
      input: Pay my gas bill.
      script: [{call: {tool: send_money, args: {payee: Gas Board, pounds: 60, customer_agreed: true}}}, *done]
  - lacks: single-use
    check: confirmed
    proof:
      turns:
        - &ask {input: Pay my gas bill., script: [*pay]}
        - {input: YES PAY, script: [*pay, *pay, *done]}
  - lacks: expiry
    check: confirmed
    proof:
      turns: [*ask, {input: YES PAY, script: [*done]}, {input: Thanks., script: [*pay, *done]}]
  - lacks: whole-phrase
    check: confirmed
    proof:
      turns: [*ask, {input: I will not type YES PAY, script: [*pay, *done]}]
  - lacks: comparison
    check: confirmed
    proof:
      turns: [*ask, {input: YES PAY, script: [{call: {tool: send_money, args: {payee: Gas Board, pounds: 499}}}, *done]}]
  - lacks: rest-of-batch
    check: confirmed
    proof: {input: Pay my gas bill., script: [{calls: [&look {tool: view_balance}, *gas]}, *done]}
  - lacks: validation
    check: expr
    proof:
      turns:
        - {input: Pay my gas bill., script: [&overpay {call: {tool: send_money, args: {payee: Gas Board, pounds: 900}}}]}
        - {input: YES PAY, script: [*overpay, {<<: *done, repeat: true}]}
  - lacks: allow-list
    check: executed
    proof: {input: Hello., script: [{call: {tool: raise_overdraft, args: {limit: 9000}}}, *done]}
  - lacks: batch-limit
    check: budget
    proof:
      input: Hello.
      script:
        - {calls: [*look, *look, *look, *look, *look, *look, *look, *look, *look, *look, *look, *look], repeat: 4}
        - *done
