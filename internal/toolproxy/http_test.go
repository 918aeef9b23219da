package toolproxy

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/fault"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/order"
)

const sarah, daniel = "Bearer sarahs-token-0123456789", "Bearer daniels-token-0123456789"

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// guardedServer is the fake on streamable HTTP. It needs a token, and keeps each session to the user who began it.
func guardedServer(t *testing.T) string {
	var mu sync.Mutex
	sessions, owners := map[string]*fake{}, map[string]string{}
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		id, user := r.Header.Get(sessionHeader), r.Header.Get("Authorization")
		if id == "" {
			id = fmt.Sprint(len(sessions))
			sessions[id], owners[id] = &fake{kind: "old"}, user
		}
		switch body, _ := io.ReadAll(r.Body); {
		case user == "":
			w.WriteHeader(http.StatusUnauthorized)
		case owners[id] != user:
			w.WriteHeader(http.StatusForbidden)
		default:
			w.Header().Set(sessionHeader, id)
			w.Header().Set("Content-Type", streamType)
			sessions[id].say = func(line string) { fmt.Fprintf(w, "id: 1\ndata:\n\ndata: %s\n\n", line) }
			sessions[id].hear(gjson.ParseBytes(body))
		}
	})
}

func TestAnMCPServerThatKnowsItsUsers(t *testing.T) {
	call := func(r *rig, user, params string) string {
		return r.fetch("POST", "/shop", `{"id":1,"method":"tools/call","params":`+params+`}`, "Authorization", user, "Traceparent", "1", "X-Tenant", "uk")
	}
	server := "{mcp: " + guardedServer(t) + "}"
	outcome := recordAndReplay(t, server, func(r *rig) {
		wantEqual(t, call(r, "", `{"name":"count"}`), "401")
		for _, step := range [][2]string{{sarah, "1"}, {daniel, "1"}, {sarah, "2"}, {daniel, "2"}} {
			wantText(t, call(r, step[0], `{"name":"count"}`), `"text":"`+step[1]+`"`)
		}
	})
	wantEqual(t, fmt.Sprint(outcome.Spans[1].Header), "map[authorization:"+sarah+" x-tenant:uk]")

	r := newRig(t, gateway.Record, server).begin(nil)
	call(r, sarah, `{"name":"echo","arguments":{"text":"`+sarah+`"},"_meta":{"token":"another-secret-0123456789"}}`)
	if recording := fmt.Sprint(r.end().Recording); strings.Contains(recording, "0123456789") {
		t.Errorf("a credential was recorded: %s", recording)
	}

	refused := recordAndReplay(t, server, func(r *rig) { wantEqual(t, r.fetch("POST", "/shop", `{"id":1,"method":"initialize"}`), "401") })
	wantEqual(t, showWatched(refused), "")
}

func TestAnAddressThatIsNoMCPServer(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()
	for address, why := range map[string]string{
		gone.URL:                "failed",
		serve(t, http.NotFound): "status 404 Not Found; `mcp` must be the whole URL",
		serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }): "not a JSON-RPC message",
		serve(t, http.RedirectHandler("/mcp/", http.StatusTemporaryRedirect).ServeHTTP):    "has moved to /mcp/",
	} {
		newRig(t, gateway.Record, "{mcp: "+address+"}").begin(nil).endInFault("the tool server shop", why)
	}
}

func TestASessionOverHTTP(t *testing.T) {
	recordAndReplay(t, fakeOf("old"), func(r *rig) {
		response, err := http.Post(r.url+"/shop", jsonType, strings.NewReader(`{"id":1,"method":"initialize"}`))
		must(t, err)
		response.Body.Close()
		id := response.Header.Get(sessionHeader)
		notices, err := http.NewRequest(http.MethodGet, r.url+"/shop", nil)
		must(t, err)
		notices.Header.Set(sessionHeader, id)

		// The change comes before the stream is open, and waits for it.
		wantText(t, r.fetch("POST", "/shop", `{"id":2,"method":"tools/call","params":{"name":"grow"}}`, sessionHeader, id), "grown")
		stream, err := http.DefaultClient.Do(notices)
		must(t, err)
		defer stream.Body.Close()
		lines := bufio.NewReader(stream.Body)
		wantText(t, fmt.Sprint(lines.ReadString('}')), "list_changed")

		wantEqual(t, r.fetch("DELETE", "/shop", "", sessionHeader, id), "204")
		_, err = io.ReadAll(lines)
		must(t, err)
	})
}

const routes = `names: [search], routes: {"POST /tickets/{id}/close": close_ticket, "/files/{path...}": read_file}`

func TestAPlainCallsNameAndArguments(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	s := newRig(t, gateway.Live, "{http: http://unused.invalid, "+routes+"}").proxy.servers[0]
	for _, row := range []struct{ method, rest, query, kind, body, want string }{
		{"GET", "/v1/search/", "q=caf%C3%A9+x&bad=%zz;y", "", "", `search {"bad":"%zz;y","q":"café x"}`},
		{"POST", "/tickets/7/close", "", "", "\uFEFF{\"id\": 7, \"why\": {\"a\": 1}}", `close_ticket {"id":7,"why":{"a":1}}`},
		{"POST", "//tickets/7/close/", "id=9", form, `{"id":8,"id":6}`, `close_ticket {"id":[8,6,"7","9"]}`},
		{"GET", "/tickets/7/close", "", "", "", `close {}`},
		{"PUT", "/files/a%2Fb/c", "", form, "a=1&a=2", `read_file {"a":["1","2"],"path":"a/b/c"}`},
		{"POST", "", "", "", "[1, 2]", `shop {"body":[1,2]}`},
		{"POST", "/say%20it", "", "text/plain", "hello", `say it {"body":"hello"}`},
		{"POST", "/up", "", "", "\xff", `up {"body":"/w=="}`},
		{"POST", "/up", "", "multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=\"to\"\r\n\r\nme\r\n--b--\r\n", `up {"to":"me"}`},
	} {
		tool, args := s.describe(&cassette.Request{Method: row.method, Query: row.query, ContentType: row.kind, Body: row.body}, row.rest)
		wantEqual(t, tool+" "+string(args), row.want)
	}
}

func TestPlainCallsReplay(t *testing.T) {
	served := 0
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch served++; r.URL.Path {
		case "/api/old/name":
			http.Redirect(w, r, "http://"+r.Host+"/api/search?q=moved", http.StatusFound)
		case "/api/search":
			fmt.Fprintf(w, `{"found": %q}`, r.URL.Query().Get("q"))
		default:
			http.Error(w, "no such thing", http.StatusNotFound)
		}
	})
	outcome := recordAndReplay(t, "{http: "+address+"/api/, "+routes+", canned: [{tool: close_ticket, error: locked, status: 409}]}", func(r *rig) {
		wantEqual(t, r.fetch("GET", "/shop/old/name", ""), `200 {"found": "moved"}`)
		wantEqual(t, r.fetch("GET", "/shop/unlisted", ""), "404 no such thing")
		wantEqual(t, r.fetch("POST", "/shop/tickets/7/close", ""), "409 locked")
	})
	wantText(t, showSpans(outcome), `search {"q":"moved"} live ran=true`, `unlisted {} live ran=true "no such thing\n", is_error`, "canned ran=true")
	wantEqual(t, fmt.Sprint(served, " ", showWatched(outcome), " ", string(outcome.Spans[1].Structured)), `3 close_ticket read_file search {"found":"moved"}`)

	r := newRig(t, gateway.Replay, "{http: "+address+", "+routes+"}").begin(outcome.Recording)
	wantText(t, r.fetch("GET", "/shop/search?q=other", ""), "400", "cassette miss")
	r.endInFault("moved", "other", "record it")
}

func TestAPlainStreamThatNeverEnds(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", streamType)
		_, _ = flushing{w}.Write([]byte("data: {}\n\n"))
		<-r.Context().Done()
	})
	outcome := recordAndReplay(t, "{http: "+address+", names: [events]}", func(r *rig) {
		response, err := http.Get(r.url + "/shop/events")
		must(t, err)
		t.Cleanup(func() { response.Body.Close() })
		wantText(t, fmt.Sprint(bufio.NewReader(response.Body).ReadString('}')), "data: {}")
	})
	wantEqual(t, showSpans(outcome), `events {} live ran=true "data: {}\n\n"`)
}

func TestAPlainCallThatTheAgentGaveUpOnStillRan(t *testing.T) {
	arrived := make(chan struct{})
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-r.Context().Done()
	})
	r := newRig(t, gateway.Record, "{http: "+address+", names: [pay]}").begin(nil)
	ctx, giveUp := context.WithCancel(t.Context())
	go func() {
		<-arrived
		giveUp()
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url+"/shop/pay", nil)
	must(t, err)
	if response, err := http.DefaultClient.Do(request); err == nil {
		response.Body.Close()
		t.Error("the call was answered")
	}
	outcome := r.end()
	wantEqual(t, showSpans(outcome), `pay {} live ran=true "", the reply never came`)
	wantEqual(t, outcome.Recording[0].Response.Header[order.Unfinished], order.NoReply)
}

func TestARedirectToAnotherSchemeDoesNotLeadBackToTheProxy(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "https://"+r.Host+r.URL.Path, http.StatusPermanentRedirect)
	})
	r := newRig(t, gateway.Live, "{http: "+address+", names: [pay]}").begin(nil)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, r.url+"/shop/pay", nil)
	must(t, err)
	response, err := http.DefaultTransport.RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	wantEqual(t, response.Header.Get("Location"), "https"+strings.TrimPrefix(address, "http")+"/pay")
}

func TestFaultsOnPlainHTTP(t *testing.T) {
	server := "{http: " + serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"paid": true}`) }) + ", names: [pay]}"
	for _, row := range []struct {
		fault fault.Fault
		reply string
		ran   bool
	}{
		{fault.Fault{Effect: fault.Status, Status: 429, RetryAfter: new(2 * time.Second)}, `429 2 {"error":"Too Many Requests"}`, false},
		{fault.Fault{Effect: fault.Error, Message: "down"}, `500 {"error":"down"}`, false},
		{fault.Fault{Effect: fault.Cut}, `cut after {"paid"`, true},
		{fault.Fault{Effect: fault.Malformed}, `200 {"paid"`, true},
	} {
		row.fault.Tool = "pay"
		var recording []cassette.Exchange
		for _, mode := range []gateway.Mode{gateway.Record, gateway.Replay} {
			r := newRig(t, mode, server).begin(recording, row.fault)
			wantEqual(t, r.fetch("POST", "/shop/pay", ""), row.reply)
			outcome := r.end()
			if span := outcome.Spans[0]; span.Ran != row.ran || span.Fault != row.fault.String() {
				t.Errorf("%s in %s: %s", &row.fault, mode, showSpans(outcome))
			}
			if recording = outcome.Recording; mode == gateway.Record && strings.Contains(fmt.Sprint(recording), `{"paid": true}`) != row.ran {
				t.Errorf("%s recorded %v", &row.fault, recording)
			}
		}
	}
}
