# The clients' contract against a small real model. It is opt-in, as its first run downloads the model.
step scripts/local-model prepare
# The test starts the server, and neither can reach anything but loopback.
cat >"$scratch/isolated" <<'END'
#!/bin/sh
exec unshare -rn sh -c 'ip link set lo up && exec "$@"' sh "$@"
END
chmod +x "$scratch/isolated"
OFFBOOK_CACHE=$cache go_test -tags localmodel -exec "$scratch/isolated" -timeout 20m -run '^TestALocalModel' ./kit/llm/provider
