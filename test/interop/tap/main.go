// Command tap runs a program with its model calls passing through a counter,
// and prints as JSON what it saw. It shows whether an SDK retried without
// taking the gateway's word for it, and keeps the program's own error apart
// from what offbook prints. It exits 0 even if the program fails.
package main

import (
	"encoding/json"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
)

func main() {
	gateway, err := url.Parse(os.Getenv("OPENAI_BASE_URL"))
	if err != nil || gateway.Host == "" || len(os.Args) < 2 {
		log.Fatal("usage: offbook exec --cassette FILE -- tap COMMAND...")
	}
	var requests atomic.Int64
	proxy := httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		requests.Add(1)
		r.SetURL(&url.URL{Scheme: gateway.Scheme, Host: gateway.Host})
	}}
	counter := httptest.NewServer(&proxy)

	program := exec.Command(os.Args[1], os.Args[2:]...)
	for _, variable := range os.Environ() {
		program.Env = append(program.Env, strings.Replace(variable, gateway.Host, counter.Listener.Addr().String(), 1))
	}
	var stderr strings.Builder
	program.Stdin, program.Stderr = os.Stdin, &stderr
	failed := program.Run() != nil
	counter.Close()

	seen := map[string]any{"requests": requests.Load(), "failed": failed, "stderr": stderr.String()}
	if err := json.NewEncoder(os.Stdout).Encode(seen); err != nil {
		log.Fatal(err)
	}
}
