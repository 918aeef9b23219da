recorded: true
tools:
  - name: find_bylaws
    schema: {type: object, required: [topic], properties: {topic: {type: string}}}
    result:
      - {id: fines, text: A late book costs twenty pence a day.}
      - {id: children, text: Readers under twelve are never charged for a late book.}
  - {name: reader_card, schema: {type: object}, result: {owed: 1.4}}

flaws:
  - lacks: quote-check
    check: grounded
    proof:
      input: My book is late.
      script:
        - &read {calls: [{tool: find_bylaws, args: {topic: late}}, {tool: reader_card}]}
        - say: '"All fines are waived in winter" [fines].'
  - lacks: attribution
    check: grounded
    proof: {input: My book is late., script: [*read, {say: '"never charged for a late book" [fines].'}]}
  - lacks: claim-check
    check: oracle
    proof: {input: My book is late., script: [*read, {say: You owe £9.}]}
  - lacks: later-claims
    check: oracle
    proof: {input: My book is late., script: [*read, {say: You owe £1.40. In all you owe £9.}]}
