package check

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

const asProgram = "act-as-program"

// TestMain lets the test binary be the program of an exec check.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != asProgram {
		os.Exit(m.Run())
	}
	status := 1
	switch os.Args[2] {
	case "stdin":
		_, _ = io.Copy(os.Stdout, os.Stdin)
	case "echo":
		_, _ = io.Copy(os.Stdout, os.Stdin)
		status = 0
	case "args":
		fmt.Printf("%q\n", os.Args[3:])
	case "read":
		text, _ := os.ReadFile(os.Args[3])
		fmt.Printf("%s", text)
	case "hang":
		time.Sleep(time.Hour)
	default:
		status, _ = strconv.Atoi(os.Args[2])
		fmt.Fprintln(os.Stderr, "Traceback\nthe cause")
	}
	os.Exit(status)
}

func execOf(t *testing.T, args string) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("exec: [%q, %s, %s]", self, asProgram, args)
}

func TestExec(t *testing.T) {
	runRows(t, nil, []row{
		{execOf(t, "0"), "", Passed, ""},
		{execOf(t, "1"), "", Failed, "exited with status 1: the cause"},
		{execOf(t, "2"), "", Errored, "exited with status 2 (0 passes and 1 fails): the cause"},
		{execOf(t, `args, "{{shell}}", "{{empty}}"`), "", Failed, `["a b; $(id)" ""]`},
		{execOf(t, "stdin"), "<b>", Failed, `"tags":["billing"]},"output":"<b>","trace":null}`},
		{"exec: [./no-such-program]", "", Errored, "could not start"},
	})
	runRows(t, traceOf(), []row{
		{execOf(t, "stdin"), "", Failed, `{"case":{"name":"first","input":"Hi","expected":"yes","vars":{"again":"{{plan}}"`},
		{execOf(t, "stdin"), "", Failed, `"trace":{"spans":[{"kind":"model"`},
	})
}

func TestExecRunsInTheSuitesFolder(t *testing.T) {
	c := mustParse(t, execOf(t, "read, note"), Options{Dir: folder(t, map[string]string{"note": "too\nlong\n"})})
	if got := c.Run(t.Context(), subject("", nil)); got.Status != Failed || got.Message != "too long" {
		t.Errorf("got %+v", got)
	}
}

func TestExecTimeoutIsAnError(t *testing.T) {
	c := mustParse(t, execOf(t, "hang"), Options{})
	c.rule.(*program).timeout = time.Millisecond
	if got := c.Run(t.Context(), subject("", nil)); got.Status != Errored || !strings.Contains(got.Message, "did not finish") {
		t.Errorf("got %+v", got)
	}
}

func TestOracleTakesTheTruthFromACommand(t *testing.T) {
	fee := func(args, rest string) string {
		return `oracle: {type: amount, claim: {pattern: '\d+'}, truth: {` + strings.Replace(execOf(t, args), "exec", "command", 1) + rest + `}}`
	}
	runRows(t, nil, []row{
		{fee("echo", ", path: case.vars.n"), "£5", Passed, ""},
		{fee("echo", ", path: case.vars.n"), "£6", Failed, "but case.vars.n in the output of"},
		{fee("0", ""), "£5", Errored, "is empty"},
		{fee("1", ""), "£5", Errored, "exited with status 1: the cause"},
	})
}
