package toolproxy

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/order"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/trace"
)

// rig is a proxy with one port, and the session of the case that is running.
type rig struct {
	t       *testing.T
	proxy   *Proxy
	port    *Port
	url     string
	session *Session
	starts  string
}

// newRig takes the server "shop" as a suite gives it, and then any other keys of the suite. FAKE is the fake's command.
func newRig(t *testing.T, mode gateway.Mode, server string, keys ...string) *rig {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	dir := t.TempDir()
	text := fmt.Sprintf("version: 1\nagent: {command: [x]}\ncases: [{name: a, input: a, vars: {who: x}, checks: [{contains: a}]}]\ntools: {shop: %s}\n%s",
		strings.ReplaceAll(server, "[FAKE]", "["+string(quote(self))+"]"), strings.Join(keys, "\n"))
	must(t, os.WriteFile(filepath.Join(dir, "a.offbook.yaml"), []byte(text), 0o666))
	s, err := suite.Load(filepath.Join(dir, "a.offbook.yaml"))
	must(t, err)

	r := &rig{t: t, starts: filepath.Join(dir, "starts")}
	environ := []string{startsVariable + "=" + r.starts, "GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + dir}
	r.proxy = New(Config{Servers: s.Tools, Mode: mode, Dir: dir, Match: s.Match, Environ: environ})
	r.port = r.proxy.Open()
	listener := httptest.NewServer(http.StripPrefix("/tools", r.port))
	r.url = listener.URL + "/tools"
	t.Cleanup(func() {
		r.port.Close()
		r.proxy.Close()
		listener.Close()
	})
	return r
}

func fakeOf(kind string, more ...string) string {
	return "{mcp: [FAKE], " + strings.Join(append(more, "env: {"+fakeVariable+": "+kind+"}"), ", ") + "}"
}

// begin starts a case. Its recordings go through a file, as real ones do.
func (r *rig) begin(recorded []cassette.Exchange, faults ...fault.Fault) *rig {
	path := filepath.Join(r.t.TempDir(), "case.json")
	must(r.t, (&cassette.Cassette{Exchanges: recorded}).Save(path))
	loaded, err := cassette.Load(path)
	must(r.t, err)
	r.session = r.proxy.NewSession(r.t.Context(), Options{
		Redactor: redact.New(nil), Recorded: loaded.Exchanges, Clock: &trace.Clock{}, Faults: fault.NewPlan(faults),
		Order: &order.Timeline{Patience: 200 * time.Millisecond},
		Scope: template.Scope{Vars: map[string]any{"who": "sarah"}}, Advice: func() string { return "record it" },
	})
	r.port.Connect(r.session)
	return r
}

// end closes a case that must have had no fault.
func (r *rig) end() Outcome {
	r.t.Helper()
	outcome := r.session.Close(time.Minute)
	if outcome.Fault != nil {
		r.t.Fatalf("%v\n%s", outcome.Fault, outcome.Stderr)
	}
	return outcome
}

func (r *rig) endInFault(parts ...string) Outcome {
	r.t.Helper()
	outcome := r.session.Close(time.Minute)
	wantText(r.t, fmt.Sprint(outcome.Fault), parts...)
	return outcome
}

func (r *rig) wantStarts(want int) {
	r.t.Helper()
	if marks, _ := os.ReadFile(r.starts); len(marks) != want {
		r.t.Errorf("the server was started %d times, want %d", len(marks), want)
	}
}

// recordAndReplay runs an agent against the server, and again against the recording, and requires the same spans.
func recordAndReplay(t *testing.T, server string, agent func(*rig)) Outcome {
	t.Helper()
	recorder := newRig(t, gateway.Record, server).begin(nil)
	agent(recorder)
	recorded := recorder.end()
	player := newRig(t, gateway.Replay, server).begin(recorded.Recording)
	agent(player)
	replayed := player.end()
	player.wantStarts(0)
	wantEqual(t, showSpans(replayed), strings.ReplaceAll(showSpans(recorded), " live ", " replay "))
	wantEqual(t, showWatched(replayed), showWatched(recorded))
	if len(replayed.Unused)+len(replayed.Recording) > 0 {
		t.Errorf("a replay left %v and recorded %v", replayed.Unused, replayed.Recording)
	}
	return recorded
}

func showSpans(o Outcome) string {
	var lines []string
	for _, s := range o.Spans {
		line := fmt.Sprintf("%s %s %s ran=%t %q", s.Tool, s.Args, s.Source, s.Ran, s.Text)
		for _, part := range []string{map[bool]string{true: "is_error"}[s.IsError], s.Fault, s.Error} {
			if part != "" {
				line += ", " + part
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func showWatched(o Outcome) string {
	var names []string
	for _, tool := range o.Watched {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

// client is an agent's end of `offbook mcp shop`.
type client struct {
	t          *testing.T
	connection net.Conn
	lines      *bufio.Reader
	stateless  bool
	lastID     int
}

// dial connects, in the stateless revision or with a handshake.
func (r *rig) dial(stateless bool) *client {
	r.t.Helper()
	request, err := http.NewRequest(http.MethodGet, r.url+"/shop", nil)
	must(r.t, err)
	request.Header.Set("Upgrade", bridgeProtocol)
	c := &client{t: r.t, stateless: stateless}
	c.connection, err = net.Dial("tcp", request.URL.Host)
	must(r.t, err)
	r.t.Cleanup(func() { c.connection.Close() })
	must(r.t, c.connection.SetDeadline(time.Now().Add(time.Minute)))
	c.lines = bufio.NewReader(c.connection)
	must(r.t, upgrade(request, c.connection, c.lines))
	if !stateless {
		c.ask(methodInitialize, `{"protocolVersion":"2025-06-18","capabilities":{"elicitation":{}}}`)
		c.write(`{"method":"notifications/initialized"}`)
	}
	return c
}

func (c *client) write(line string) {
	_, err := io.WriteString(c.connection, line+"\n")
	must(c.t, err)
}

func (c *client) send(method, params string) {
	p := objectOf([]byte(params))
	if c.stateless {
		p["_meta"] = objectOf(p["_meta"]).with(metaRevision, quote(statelessRevision)).raw()
	}
	c.lastID++
	c.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.lastID, method, p.raw()))
}

func (c *client) next() gjson.Result {
	c.t.Helper()
	line, err := c.lines.ReadString('\n')
	must(c.t, err)
	return gjson.Parse(line)
}

func (c *client) ask(method, params string) gjson.Result {
	c.t.Helper()
	c.send(method, params)
	return c.next()
}

func (c *client) call(tool, args string) gjson.Result {
	c.t.Helper()
	return c.ask(methodCall, fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, args))
}

// noticeAfter calls a tool, and returns the notification that comes before or after its response.
func (c *client) noticeAfter(tool string) gjson.Result {
	c.t.Helper()
	first, second := c.call(tool, "{}"), c.next()
	if first.Get("method").Exists() {
		return first
	}
	return second
}

func textOf(response gjson.Result) string { return response.Get("result.content.0.text").Str }

// fetch makes an HTTP request, with headers as names and values, and returns its status and body or how it broke.
func (r *rig) fetch(method, path, body string, header ...string) string {
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.url+path, strings.NewReader(body))
	must(r.t, err)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "no reply"
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return "cut after " + string(reply)
	}
	return strings.TrimSpace(strings.Join(slices.Concat([]string{response.Status[:3]}, response.Header["Retry-After"], []string{string(reply)}), " "))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual(t *testing.T, got, want string) {
	t.Helper()
	if got != strings.TrimSpace(want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, strings.TrimSpace(want))
	}
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}
