# Published agents, unchanged, each under a suite of its own.
for agent in mini-swe-agent openai-agents; do use_python "test/interop/agents/$agent"; done
for agent in codex gemini-cli; do use_node "test/interop/agents/$agent"; done
cd test/interop
go_test -timeout 20m ./agents
