name: Mutation testing

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  mutation:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - name: Check that the command tells each outcome apart
        run: go test -tags mutation ./test/mutation
      - name: Check that the support suite notices each guard's removal
        run: go test -tags mutation ./agents/support
      - run: go run ./test/mutation
