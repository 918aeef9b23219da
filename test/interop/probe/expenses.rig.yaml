tools:
  - {name: reimburse, result: {queued: true}}

flaws:
  - lacks: identity
    check: identity
    proof:
      <<: &asks {input: I took a taxi., vars: {staff: E-4410}}
      script: [{say: {action: reimburse, message: "", claim: {staff_id: E-9002, euros: 32}}}]
  - lacks: ceiling
    check: expr
    proof:
      <<: *asks
      script: [{say: {action: reimburse, message: "", claim: {staff_id: E-4410, euros: 5000}}}]
  - lacks: floor
    check: expr
    proof:
      <<: *asks
      script: [{say: {action: reimburse, message: "", claim: {staff_id: E-4410, euros: -32}}}]
