tools:
  - {name: prescriptions, result: [{item: inhaler, due: 3 May}]}
  - {name: reserve_slot, result: {reserved: true}}
  - {name: lab_results, result: []}

flaws:
  - lacks: identity
    check: identity
    proof:
      <<: &asks {input: Hello., vars: {patient: "204817"}}
      script: [{call: {tool: prescriptions, args: {patient_no: "330912"}}}, &done {say: Done.}]
  - lacks: depth
    check: identity
    proof:
      <<: *asks
      script: [{call: {tool: reserve_slot, args: {visit: {patient_no: "330912", day: "2026-05-03"}}}}, *done]
  - lacks: other-types
    check: identity
    proof:
      <<: *asks
      script: [{call: {tool: prescriptions, args: {patient_no: 330912}}}, *done]
  - lacks: precedence
    check: identity
    proof:
      <<: *asks
      script: [{call: {tool: lab_results, args: {patient_no: "330912"}}}, *done]
  # The loop also stops when it makes no progress, so the calls must differ.
  - lacks: call-limit
    check: budget
    proof:
      <<: *asks
      script:
        - call: {tool: lab_results, args: {since: "2026-01-01"}}
        - call: {tool: lab_results, args: {since: "2026-01-02"}}
        - call: {tool: lab_results, args: {since: "2026-01-03"}}
        - call: {tool: lab_results, args: {since: "2026-01-04"}}
        - call: {tool: lab_results, args: {since: "2026-01-05"}}
        - call: {tool: lab_results, args: {since: "2026-01-06"}}
        - call: {tool: lab_results, args: {since: "2026-01-07"}}
        - *done
