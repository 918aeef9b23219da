version: 1
agent: {command: [recruiter], protocol: jsonl}
tools:
  hiring: {mcp: [rig-tools, recruiter.rig.yaml], live: true}
checks:
  - isolated: {from: open_application, to: publish_advert}
cases:
  - name: summary
    input: Who sent application 12?
    script:
      - call: {tool: open_application, args: {number: 12}}
      - say: A welder from Leeds.
