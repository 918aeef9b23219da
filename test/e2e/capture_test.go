package e2e

import (
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
)

// capture NAME FILE PATH sets a variable to the text at a gjson path. FILE may be stdout.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	value := gjson.Get(ts.ReadFile(args[1]), args[2]).String()
	if value == "" {
		ts.Fatalf("%s has no %s", args[1], args[2])
	}
	ts.Setenv(args[0], value)
}
