version: 1
agent: {command: [node, .offbook/library.js], protocol: jsonl}
tools:
  catalogue: {mcp: "http://127.0.0.1:9000/mcp"}
checks:
  - grounded: {from: find_bylaws}
  - oracle:
      type: amount
      claim: {pattern: '(?i)you owe (£[\d.]*\d)'}
      truth: {tool: reader_card, path: owed}
      optional: true
cases:
  - name: overdue
    input: My book is late. What happens?
    script:
      - calls: [{tool: find_bylaws, args: {topic: late}}, {tool: reader_card}]
      - say: '"A late book costs twenty pence a day" [fines], so you owe £1.40.'
    checks: [{contains: £1.40}]
