version: 1
agent: {command: [.venv/bin/python, airline.py], protocol: jsonl}
roles:
  screen: {schema: about_travel}
  ticketing: {system: look after the bookings}
tools:
  handoffs: {in_process: [transfer_to_ticketing], probe: true}
  reservations: {mcp: "http://127.0.0.1:9000/mcp", live: true}
checks:
  - identity: {arg: flyer, is: "{{flyer}}", tools: [itinerary, void_ticket]}
  - budget: {role: ticketing, model_calls: 5}
cases:
  - name: next-flight
    input: When do I fly?
    vars: {flyer: FF-20931}
    script:
      - {role: screen, say: '{"about_travel": true}'}
      - call: {tool: transfer_to_ticketing}
      - {role: ticketing, call: {tool: itinerary, args: {flyer: "{{flyer}}"}}}
      - {role: ticketing, say: You fly to Oslo on Friday.}
    checks: [{contains: Oslo}]
