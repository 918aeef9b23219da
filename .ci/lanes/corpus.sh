# The tests that read real data, which is kept outside the repository.
corpus=${OFFBOOK_CORPUS:-../shared}
[[ -d $corpus/wire ]] || fail "There is no corpus at $corpus. Set OFFBOOK_CORPUS to the folder that holds wire/."
OFFBOOK_CORPUS=$(cd "$corpus" && pwd) go_test -run '^TestCorpus' ./...
