# Run this with `go run ./agents/vulntriage/eval`, which scans the projects and leaves a file for each verdict.
# It is under testdata so that `offbook test` on a folder above does not pick it up.
version: 1
agent:
  command:
    - sh
    - -c
    - cat "${VULNTRIAGE_VERDICTS:?is set by agents/vulntriage/eval, so run that}/$0"
    - "{{project}}/{{file}}/{{package}}@{{version}}/{{advisory}}"
checks:
  # Unsure is an honest answer, so it costs only in the metrics.
  - expr: output != "not_reachable" || expected == "not_reachable"
metrics:
  - f1: {name: f1_reachable, positive: reachable}
  - f1: {name: f1_not_reachable, positive: not_reachable}
  - mean: {name: dismissed, of: output == "not_reachable", better: higher}
  - mean: {name: falsely_dismissed, of: output == "not_reachable" && expected == "reachable", max: 0}
# The labels are a model's.
cases: labels.csv
