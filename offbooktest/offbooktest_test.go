package offbooktest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// spy is a test whose failures are kept, not reported.
type spy struct {
	testing.TB
	said     []string
	failed   bool
	cleanups []func()
}

func (s *spy) Log(args ...any)                   { s.said = append(s.said, fmt.Sprint(args...)) }
func (s *spy) Error(args ...any)                 { s.failed = true; s.Log(args...) }
func (s *spy) Fatal(args ...any)                 { s.Error(args...); runtime.Goexit() }
func (s *spy) Fatalf(format string, args ...any) { s.Fatal(fmt.Sprintf(format, args...)) }
func (s *spy) Failed() bool                      { return s.failed }
func (s *spy) Cleanup(f func())                  { s.cleanups = append(s.cleanups, f) }

func watch(t *testing.T, test func(testing.TB)) (said string, failed bool) {
	s, done := &spy{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(s)
	}()
	<-done
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
	return strings.Join(s.said, "\n"), s.failed
}

// ask swallows failures, as careless agents do.
func ask(g *Gateway, text string) string {
	body := `{"model":"house","messages":[{"role":"user","content":"` + text + `"}]}`
	request, _ := http.NewRequest(http.MethodPost, g.BaseURL("openai")+"/chat/completions", strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+g.Key("openai"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(response.Body)
	return gjson.GetBytes(reply, "choices.0.message.content").Str
}

func TestParallelTestsHaveTheirOwnScripts(t *testing.T) {
	for i := range 20 {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			t.Parallel()
			g := Script(t, Together(Say("wait"), Call("a", map[string]int{"n": i}), Call("b", nil), Call("c", `{"n": 1}`)), Say(strconv.Itoa(i)))
			g.Check(ask(g, "one"), `budget: {model_calls: 1}`)
			g.Check(ask(g, "two"), fmt.Sprintf(`
				- equals: %[1]d
				- requested:
						tool: a
						args: {n: %[1]d}
				- requested: b
				- requested: {tool: c, args: {n: 1}}`, i))
		})
	}
}

func TestFailures(t *testing.T) {
	_, _, line, _ := runtime.Caller(0)
	for want, test := range map[string]func(testing.TB){
		fmt.Sprintf("offbooktest_test.go:%d: equals failed", line+5): func(t testing.TB) {
			Script(t).Check("a", `
				- contains: a
				- equals: b`)
		},
		"the script ran out":      func(t testing.TB) { ask(Script(t), "hi") },
		"cannot be judged":        func(t testing.TB) { g := Script(t); g.Check(ask(g, "hi"), `equals: ""`) },
		`did you mean "contains"`: func(t testing.TB) { Script(t).Check("a", `- contans: a`) },
		"there is no check":       func(t testing.TB) { Script(t).Check("a", ``) },
		"must be a JSON object":   func(t testing.TB) { Script(t, Together(Call("a", 5))) },
		"tokens of span 1":        func(t testing.TB) { g := Script(t, Say("a")); g.Check(ask(g, "hi"), `budget: {tokens: 9}`) },
		"shop.offbook.yaml:5":     func(t testing.TB) { Script(t).CheckCase("no", "testdata/shop.offbook.yaml", "greets") },
		`did you mean "greets"`:   func(t testing.TB) { Script(t).CheckCase("a", "testdata/shop.offbook.yaml", "greet") },
		"none.offbook.yaml":       func(t testing.TB) { Script(t).CheckCase("a", "none.offbook.yaml", "a") },
		"mask: ":                  func(t testing.TB) { Replay(t, &Options{Mask: []string{"("}}) },
		"not JSON":                func(t testing.TB) { Replay(t, &Options{Cassette: "doc.go"}) },
		"go test . -run '^TestFailures$' -offbook.record": func(t testing.TB) { ask(Replay(t, nil), "hi") },
	} {
		t.Setenv("OFFBOOK_RECORD", "")
		if said, failed := watch(t, test); !failed || !strings.Contains(said, want) {
			t.Errorf("want a failure with %q, got:\n%s", want, said)
		}
	}
}

func TestRecordThenReplay(t *testing.T) {
	const key = "test-key-0123456789abcdef"
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"choices":[{"message":{"content":"Welcome, %s"}}],"usage":{"prompt_tokens":1,"completion_tokens":1}}`, r.Header.Get("Authorization"))
	}))
	path := filepath.Join(t.TempDir(), "a.json")
	options := &Options{Cassette: path, Mask: []string{`\d+:\d+`}, Upstreams: map[string]string{"openai": upstream.URL}}
	t.Setenv("OPENAI_API_KEY", key)
	t.Setenv("OFFBOOK_RECORD", "1")
	said, failed := watch(t, func(t testing.TB) {
		g := Replay(t, options)
		g.Check(ask(g, "at 10:00"), "contains: "+key)
	})
	recorded, _ := os.ReadFile(path)
	if failed || !strings.Contains(said, "recorded 1 call") || strings.Contains(string(recorded), key) {
		t.Fatalf("%s\n%s", said, recorded)
	}

	watch(t, func(t testing.TB) {
		ask(Replay(t, options), "other")
		t.Error("an assertion")
	})
	if now, _ := os.ReadFile(path); string(now) != string(recorded) {
		t.Error("a failed test replaced its cassette")
	}

	upstream.Close()
	t.Setenv("OFFBOOK_RECORD", "")
	g := Replay(t, options)
	g.CheckCase(ask(g, "at 11:11"), "testdata/shop.offbook.yaml", "greets")
	if g.Key("openai") == key || !slices.Contains(g.Environ(), "ANTHROPIC_BASE_URL="+g.BaseURL("anthropic")) {
		t.Error("replay hands out the real key, or the wrong address")
	}
}

func TestSuite(t *testing.T) {
	path := "testdata"
	if other := os.Getenv("OFFBOOKTEST_SUITE"); other != "" {
		path = other
	}
	Suite(t, path)
}

// Only a process of its own can show that a subtest fails.
func TestSuiteFailsItsSubtestsAndRecordsByFlag(t *testing.T) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices":[{"message":{"content":"yes"}}]}`)
	}))
	defer upstream.Close()
	dir := t.TempDir()
	text := "{version: 1, agent: {model: openai/m}, cases: [{name: a b, input: x, checks: [{equals: yes}]}, {name: c, output: x, checks: [{equals: y}]}]}"
	if err := os.WriteFile(filepath.Join(dir, "s.offbook.yaml"), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	run := func(args ...string) (string, error) {
		cmd := exec.Command(os.Args[0], args...)
		cmd.Env = append(os.Environ(), "OFFBOOKTEST_SUITE="+dir, "OPENAI_BASE_URL="+upstream.URL, "OFFBOOK_RECORD=", "GORACE=atexit_sleep_ms=0")
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	const one = "^TestSuite$/^s$/^a_b$"
	if out, err := run("-test.run", "^TestSuite$"); err == nil || !strings.Contains(out, "-run '"+one+"' -offbook.record") || !strings.Contains(out, "FAIL: TestSuite/s/c") {
		t.Fatalf("%v\n%s", err, out)
	}
	if out, err := run("-test.run", one, "-offbook.record"); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	upstream.Close()
	if out, err := run("-test.run", one, "-test.v"); err != nil || !strings.Contains(out, "PASS: TestSuite/s/a_b") {
		t.Fatalf("%v\n%s", err, out)
	}
}
