package runner

import (
	"net/url"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
)

// noteIdle names the intercepted tool servers that saw no call, in a case that may have gone wrong for that reason.
func (e *episode) noteIdle(g *grading) {
	if e.trace == nil || e.testCase.Given() || len(e.suite.Suite.Intercepts) == 0 {
		return
	}
	var complaints []string
	for _, result := range g.result.Checks {
		if result.Status != check.Passed {
			complaints = append(complaints, result.Message)
		}
	}
	if e.err == nil && (complaints == nil || e.testCase.Expect.Fail) {
		return
	}
	for _, server := range e.suite.Suite.Tools {
		if e.idle(server.Name) && e.missed(&server, strings.Join(complaints, "\n")) {
			e.note("no call reached the intercepted server " + server.Name + "; if the agent made one, its client may ignore HTTPS_PROXY, " +
				"as aiohttp and Node 20 do, and go to the real host (docs/intercept.md has the cure for each client)")
		}
	}
}

func (e *episode) idle(server string) bool {
	return slices.ContainsFunc(e.suite.Suite.Intercepts, func(listed suite.Intercept) bool { return listed.Name == server && !listed.Model }) &&
		!slices.ContainsFunc(e.trace.Spans, func(span trace.Span) bool { return span.Execution != nil && span.Server == server })
}

// missed reports whether the agent speaks of the server's host, or a check of its tools. Those of an MCP server could be any.
func (e *episode) missed(server *suite.ToolServer, complaints string) bool {
	address, err := url.Parse(server.HTTPURL + server.MCPURL)
	// An error of ours that names the host shows that the client does use the proxy.
	if err != nil || e.err != nil && strings.Contains(e.err.Error(), "://"+address.Host) {
		return false
	}
	return strings.Contains(e.Output+e.Stderr, address.Hostname()) || server.MCPURL != "" && complaints != "" ||
		slices.ContainsFunc(server.Names, func(name string) bool { return strings.Contains(complaints, name) })
}
