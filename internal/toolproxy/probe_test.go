package toolproxy

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/suite"
)

func newProbeRig(t *testing.T, server string, recordings ...cassette.Exchange) *rig {
	r := newRig(t, gateway.Live, server)
	r.proxy.config.Probe = &gateway.Probe{Recordings: func() []cassette.Exchange { return recordings }}
	return r
}

func (r *rig) stubbing(stubs ...suite.Canned) *rig {
	r.begin(nil).session.options.Stubs = stubs
	return r
}

func textNode(text string) *source.Node { return &source.Node{Kind: source.String, Raw: text} }

func TestProbeSendsAServerOnlyItsHandshakeAndListings(t *testing.T) {
	var mu sync.Mutex
	var heard []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m := gjson.ParseBytes(body)
		if method := m.Get("method").Str; method != "" {
			mu.Lock()
			heard = append(heard, method)
			mu.Unlock()
		}
		if !m.Get("id").Exists() {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		w.Header().Set("Content-Type", jsonType)
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"logging":{},"resources":{"subscribe":true}},
			"tools":[{"name":"refund"},{"name":"account","outputSchema":{"type":"object","required":["id","plan"],"additionalProperties":false,
			"properties":{"id":{"type":"string"},"plan":{"enum":["a very good plan"]}}}}]}}`, m.Get("id").Raw)
	}))
	defer server.Close()
	r := newProbeRig(t, "{live: true, mcp: '"+server.URL+"'}")
	for _, stateless := range []bool{false, true} {
		c := r.stubbing(suite.Canned{Tool: "account", Add: textNode("MARK")}).dial(stateless)
		c.ask(methodSetLevel, `{"level":"debug"}`)
		c.ask(methodSubscribe, `{"uri":"a://b"}`)
		c.write(`{"jsonrpc":"2.0","method":"notifications/roots/list_changed"}`)
		wantText(t, c.ask("resources/read", `{"uri":"a://b"}`).Raw, `"uri":"a://b"`)
		wantText(t, c.ask("prompts/get", `{"name":"p"}`).Raw, `"messages"`)
		wantText(t, c.ask("shop/wipe", `{}`).Raw, "Method not found")
		c.call("refund", "{}")
		c.call("account", `{"id":"C-1"}`)
		c.call("nope", "{}")
		outcome := r.end()
		wantEqual(t, showSpans(outcome), `
refund {} made_up ran=true "{\"ok\":true}"
account {"id":"C-1"} made_up ran=true "{\"id\":\"C-1 MARK\",\"plan\":\"a very good plan\"}"
nope {} made_up ran=false "Unknown tool: nope", is_error`)
		wantEqual(t, string(outcome.Spans[1].Structured), outcome.Spans[1].Text)
	}
	mu.Lock()
	defer mu.Unlock()
	slices.Sort(heard)
	wantEqual(t, strings.Join(heard, " "), "initialize notifications/initialized resources/list resources/templates/list tools/list")
}

func TestProbeAnswersFromRecordingsWhenTheServerIsGone(t *testing.T) {
	recorder := newRig(t, gateway.Record, fakeOf("old")).begin(nil)
	c := recorder.dial(false)
	c.call("echo", `{"text":"one"}`)
	c.call("echo", `{"text":"two"}`)
	r := newProbeRig(t, fakeOf("stillborn", "canned: [{tool: echo, args: {text: tin}, result: canned}]"), recorder.end().Recording...)
	for range 2 {
		c = r.stubbing(suite.Canned{Tool: "count", Result: textNode("for {{who}}")}).dial(false)
		for _, text := range []string{"two", "two", "other", "tin"} {
			c.call("echo", `{"text":"`+text+`"}`)
		}
		c.call("count", "{}")
		wantEqual(t, showSpans(r.end()), `
echo {"text":"two"} replay ran=true "two"
echo {"text":"two"} replay ran=true "two"
echo {"text":"other"} replay ran=true "one"
echo {"text":"tin"} canned ran=true "canned"
count {} stub ran=true "for sarah"`)
	}
	r.wantStarts(1)

	newProbeRig(t, fakeOf("stillborn")).begin(nil).endInFault("no such database", "a probe needs only its list of tools")
}

func TestProbeRunsAServerThatAllowsIt(t *testing.T) {
	r := newProbeRig(t, fakeOf("old", "probe: true"))
	c := r.stubbing(suite.Canned{Tool: "count", Add: textNode("MARK")}).dial(false)
	c.call("count", "{}")
	c.call("count", "{}")
	wantEqual(t, showSpans(r.end()), `count {} live ran=true "1\nMARK"`+"\n"+`count {} live ran=true "2\nMARK"`)

	// Its tools are known even in a case that was cut short.
	r.begin(nil).session.cancel(nil)
	wantEqual(t, showWatched(r.end()), "count echo")
	r.wantStarts(2)
}

func TestProbeOfPlainHTTP(t *testing.T) {
	hits := make(chan string, 9)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hits <- r.URL.Path; r.URL.Path == "/ticket/0" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprintf(w, `{"at":%q}`, r.URL.Path)
	}))
	defer server.Close()
	keys := "{http: '" + server.URL + "', routes: {'/ticket/{id}': ticket}"
	recorder := newRig(t, gateway.Record, keys+"}").begin(nil)
	for _, id := range []string{"0", "1", "2"} {
		recorder.fetch("GET", "/shop/ticket/"+id, "")
		<-hits
	}
	r := newProbeRig(t, keys+", live: true}", recorder.end().Recording...).begin(nil)
	for call, want := range map[string]string{
		"GET /ticket/0": `404 {"at":"/ticket/0"}`, "GET /ticket/2": `200 {"at":"/ticket/2"}`, "GET /ticket/9": `200 {"at":"/ticket/1"}`,
		"DELETE /ticket/2": `200 {"ok":true}`, "GET /unlisted": `200 {"ok":true}`, "GET ": `200 {"ok":true}`,
	} {
		method, path, _ := strings.Cut(call, " ")
		wantEqual(t, r.fetch(method, "/shop"+path, ""), want)
	}
	if r.end(); len(hits) > 0 {
		t.Errorf("the server got %s", <-hits)
	}

	r = newProbeRig(t, keys+", probe: true}").stubbing(suite.Canned{Tool: "ticket", Add: textNode("MARK")})
	wantEqual(t, r.fetch("GET", "/shop/ticket/3", ""), `200 {"at":"/ticket/3","note":"MARK"}`)
	wantText(t, showSpans(r.end()), "live ran=true", "MARK")
}

func TestAdditionSparesWhatMayBeParsed(t *testing.T) {
	for result, want := range map[string]string{
		``: `M`, `hello`: "hello\nM", `{}`: `{"note":"M"}`, ` [ ] `: ` [ "M"] `, `[1]`: `[1,"M"]`,
		`{"id":"C-1","a b c":["one two three","x y z"]}`: `{"id":"C-1","a b c":["one two three M","x y z M"]}`,
		`{"on":"2026-01-01","s":"ok","who":"Sarah"}`:     `{"on":"2026-01-01","s":"ok","who":"Sarah M"}`,
		`{"note":"7"}`: `{"note":"7 M"}`,
	} {
		if got := withPlainAddition(&cassette.Response{Body: result}, "M").Body; got != want {
			t.Errorf("%s became %s, want %s", result, got, want)
		}
	}
}
