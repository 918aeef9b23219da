version: 1
agent:
  command: [.venv/bin/python, oncall.py]
  protocol: jsonl
  approve: {allow: true}
  deny: {allow: false}
tools:
  cluster:
    http: http://127.0.0.1:9000
    routes: {"GET /health/{service}": service_health, "POST /rollbacks/{service}": roll_back}
    live: true
checks:
  - confirmed: {tools: roll_back, scope: batch}
cases:
  - name: is-it-up
    input: Is the site up?
    script:
      - call: {tool: service_health, args: {service: web}}
      - say: It is up.
