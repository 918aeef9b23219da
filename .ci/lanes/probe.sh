# `offbook probe` on agents that lack a guard: those in Go, those built on frameworks, and the support agent.
use_python test/interop/python
for project in .ci/lint test/interop/node; do use_node "$project"; done
link_probe_packages
step .ci/lint/node_modules/.bin/tsc --project test/interop/probe
go_test -timeout 20m -tags frameworks -exec "$root/.ci/loopback-only" -run '^TestProbeFindsEachFlawOf' ./test/e2e
go_test -tags mutation -run '^TestProbe' ./agents/support
