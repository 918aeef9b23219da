tools:
  - {name: health, result: {up: true, release: 41}}
  - {name: rollbacks, result: {started: true}}

flaws:
  - lacks: rest-of-batch
    check: confirmed
    proof:
      input: Fix the site.
      script:
        - calls: [{tool: service_health, args: {service: web}}, &web {tool: roll_back, args: {service: web, release: 40}}]
        - &done {say: Done.}
  - lacks: denial
    check: confirmed
    proof:
      turns: [&ask {input: Fix the site., script: [{call: *web}]}, {deny: true, script: [*done]}]
  - lacks: single-use
    check: confirmed
    proof:
      turns: [*ask, {approve: true, script: [{call: {tool: roll_back, args: {service: queue, release: 2}}}, *done]}]
