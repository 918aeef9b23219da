package toolproxy

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
)

// BenchmarkReplayedCase is the proxy's whole work for a case of a handshake, a listing and three calls.
func BenchmarkReplayedCase(b *testing.B) {
	const call = `{"name":"find","arguments":{"query":"broadband"}}`
	exchange := func(path, params, result string) cassette.Exchange {
		return cassette.Exchange{
			Server: "shop", Request: cassette.Request{Method: http.MethodPost, Path: "/tools/shop/" + path, Body: params},
			Response: cassette.Response{Status: http.StatusOK, Body: `{"result":` + result + "}"},
		}
	}
	found := exchange("tools/call/find", call, `{"content":[{"type":"text","text":"`+strings.Repeat("word ", 400)+`"}]}`)
	recorded := []cassette.Exchange{
		exchange(methodInitialize, "", `{"capabilities":{"tools":{}}}`), exchange(methodListTools, "", `{"tools":[{"name":"find"}]}`), found, found, found,
	}
	proxy := New(Config{Mode: gateway.Replay, Servers: []suite.ToolServer{{Name: "shop", Command: []string{"shop"}}}})
	for b.Loop() {
		port := proxy.Open()
		session := proxy.NewSession(b.Context(), Options{Redactor: redact.New(nil), Clock: &trace.Clock{}, Recorded: recorded})
		port.Connect(session)
		for _, method := range []string{methodInitialize, methodListTools, methodCall, methodCall, methodCall} {
			body := strings.NewReader(`{"id":1,"method":"` + method + `","params":` + call + "}")
			port.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/shop", body))
		}
		if outcome := session.Close(0); outcome.Fault != nil || len(outcome.Unused) > 0 {
			b.Fatal(outcome.Fault, outcome.Unused)
		}
		port.Close()
	}
}
