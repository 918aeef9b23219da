//go:build linux

package interop_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const hardwiredSuite = `version: 1
agent: {command: %s}
tools:
  weather: {http: "https://weather.invalid/v1", names: [forecast], intercept: true, canned: {forecast: sunny}}
cases: [{name: a, input: go, checks: [{contains: sunny}, {executed: forecast}]}]
`

// Real clients call a host that is written into them. Each is intercepted, or the run says why not.
func TestClientsAreIntercepted(t *testing.T) {
	t.Parallel()
	const (
		address  = "https://weather.invalid/v1/forecast"
		refused  = "refused Offbook's certificate for https://weather.invalid"
		bypassed = "its client may ignore HTTPS_PROXY"
	)
	script := func(code string) []string {
		return []string{absolute("python/.venv/bin/python"), "-c", "url = '" + address + "'\n" + code}
	}
	for name, c := range map[string]struct {
		command []string
		trouble string
	}{
		"curl":     {command: []string{"curl", "-sS", address}},
		"requests": {command: script("import requests; print(requests.get(url).text)")},
		"httpx":    {command: script("import httpx; print(httpx.get(url).text)")},
		// These are the flags of Python 3.13.
		"urllib-strict": {command: script("import ssl, urllib.request; c = ssl.create_default_context()\n" +
			"c.verify_flags |= ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN; print(urllib.request.urlopen(url, context=c).read())")},
		"node":               {command: []string{"node", "-e", nodeThroughProxy}},
		"node-own-roots":     {[]string{"env", "-u", "NODE_EXTRA_CA_CERTS", "-u", "SSL_CERT_FILE", "node", "-e", nodeThroughProxy}, refused},
		"requests-own-roots": {script("import certifi, requests; requests.get(url, verify=certifi.where())"), refused},
		"urllib3":            {script("import urllib3; urllib3.request('GET', url, retries=0)"), bypassed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project := newProject(t)
			command, err := json.Marshal(c.command)
			must(t, err)
			must(t, os.WriteFile(filepath.Join(project.dir, "a.offbook.yaml"), fmt.Appendf(nil, hardwiredSuite, command), 0o600))
			if o := run(t, project.offbook("test")); c.trouble == "" {
				o.succeeded(t)
			} else if o.exit != 3 || !strings.Contains(o.stdout, c.trouble) {
				t.Errorf("want status 3 and %q, got %d from %s", c.trouble, o.exit, o)
			}
		})
	}
}

// nodeThroughProxy opens the tunnel as a proxy library does, since Node 20 itself reads no proxy variable.
const nodeThroughProxy = `
const host = "weather.invalid";
http.request(process.env.HTTPS_PROXY, { method: "CONNECT", path: host + ":443" }).on("connect", (_, socket) => {
  https.get({ host, path: "/v1/forecast", createConnection: () => tls.connect({ socket, servername: host }) }, (r) => r.pipe(process.stdout));
}).end();`
