version: 1
agent:
  command: [clinic, "{{patient}}"]
tools:
  surgery: {http: "http://127.0.0.1:9000", names: [prescriptions, reserve_slot, lab_results], live: true}
checks:
  - identity: {arg: patient_no, is: "{{patient}}"}
  - budget: {model_calls: 7}
cases:
  - name: repeat-prescription
    input: Is my inhaler due?
    vars: {patient: "204817"}
    script:
      - call: {tool: prescriptions, args: {patient_no: "{{patient}}"}}
      - say: It is due on 3 May.
