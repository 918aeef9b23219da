package toolproxy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/offbook-dev/offbook/internal/term"
)

const (
	// answerLimit is how long a server may take over a request that the proxy makes for itself.
	answerLimit = 2 * time.Minute
	// probeLimit is how long it has for server/discover, which some older ones ignore. Clients allow ten seconds.
	probeLimit = 5 * time.Second
)

// handshake connects in the caller's own revision if the server has that, and otherwise in the server's.
// The connection's greeting is an error if the server refused the caller, and the connection is then closed.
func (s *realServer) handshake(r *request, hello *transcript) (*connection, error) {
	attempts := []string{methodInitialize, methodDiscover}
	if r.caller.stateless() {
		// A server that was slow to start may have taken the first attempt for the choice of a revision.
		attempts = []string{methodDiscover, methodInitialize, methodDiscover}
	}
	var c *connection
	var failure error
	for i, method := range attempts {
		var err error
		if c == nil {
			if c, err = s.dial(r.caller.header); err != nil {
				return nil, err
			}
		}
		isProbe := i == 0 && method == methodDiscover
		g, err := c.greet(r, method, isProbe)
		switch {
		case err == nil && g.refusal != nil && refusesCaller(g.refusal.Status, isProbe):
			hello.add(g.message)
			c.close()
			c.mu.Lock()
			defer c.mu.Unlock()
			c.greeting = g
			return c, nil
		case err == nil && g.accepts():
			hello.add(g.message)
			s.latest.CompareAndSwap(nil, hello)
			c.establish(g, r.caller.header)
			return c, nil
		case err == nil && method == methodInitialize:
			failure = s.unwilling(g)
		case err == nil, isProbe && errors.Is(err, errUnanswered):
		case isProbe && s.session.ctx.Err() == nil:
			// Some older servers crash on a method that they do not know.
			c.close()
			c = nil
		default:
			if errors.Is(err, errUnanswered) {
				err = s.silent(method)
			}
			return nil, s.abandon(c, err)
		}
	}
	return nil, s.abandon(c, failure)
}

func (s *realServer) abandon(c *connection, err error) error {
	c.cancel(err)
	stderr := c.close()
	s.state.Lock()
	defer s.state.Unlock()
	s.failedStderr = stderr
	return err
}

// refusesCaller tells a status that is about the caller or the moment from one that is about the revision.
func refusesCaller(status int, isProbe bool) bool {
	return slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}, status) ||
		status >= http.StatusInternalServerError && !isProbe
}

func (g *greeting) accepts() bool {
	versions := itemsOf(objectOf(g.result)["supportedVersions"])
	return g.error == nil && (!g.stateless() || slices.ContainsFunc(versions, func(version json.RawMessage) bool {
		return string(version) == string(quote(statelessRevision))
	}))
}

func (s *realServer) unwilling(g *greeting) error {
	if g.refusal == nil {
		return s.server.Pos.Errorf("the tool server %s refused the handshake: %s", s.server.Name, term.Clip(g.errorText(), 500))
	}
	if location := g.refusal.Header["location"]; location != "" {
		return s.server.Pos.Errorf("the tool server %s has moved to %s; write that address under `mcp`", s.server.Name, location)
	}
	return s.server.Pos.Errorf("the tool server %s answered the handshake with %s; `mcp` must be the whole URL of a server "+
		"on streamable HTTP, which usually ends in /mcp", s.server.Name, g.errorText())
}

func (s *realServer) silent(method string) error {
	return s.server.Pos.Errorf("the tool server %s did not answer %s in %s", s.server.Name, method, answerLimit)
}

// greet waits for the server even if the agent does not, so that the agent's second try finds it ready.
func (c *connection) greet(r *request, method string, isProbe bool) (*greeting, error) {
	limit := answerLimit
	if isProbe {
		limit = probeLimit
	}
	own := r.instead(method, object{})
	var cancel context.CancelFunc
	own.ctx, cancel = context.WithTimeout(context.Background(), limit)
	defer cancel()
	if method == methodInitialize {
		revision := r.caller.revision
		if !slices.Contains(handshakeRevisions, revision) {
			revision = lastHandshake
		}
		info, capabilities := r.caller.described()
		own.params = object{"protocolVersion": quote(revision), "clientInfo": info, "capabilities": capabilities}
	}
	response, err := c.request(own, nil)
	return &greeting{method, response}, err
}

// described stands in for a caller that has not said who it is.
func (c caller) described() (info, capabilities json.RawMessage) {
	if info = c.info; info == nil {
		info = object{"name": quote(programName), "version": quote("1")}.raw()
	}
	return info, objectOf(c.capabilities).raw()
}

func (c *connection) establish(g *greeting, header http.Header) {
	c.mu.Lock()
	c.greeting = g
	c.mu.Unlock()
	if !g.stateless() {
		c.link.begin(objectOf(g.result).text("protocolVersion"), header)
	}
	if err := c.broken(); err != nil {
		_ = c.server.session.fail(err) // The next request gets it too.
	}
}

// ask makes a request of the proxy's own, whose refusal is of no consequence.
func (c *connection) ask(r *request, method string, params object) error {
	own := r.instead(method, params)
	var cancel context.CancelFunc
	own.ctx, cancel = context.WithTimeout(context.Background(), answerLimit)
	defer cancel()
	_, err := c.request(own, nil)
	if errors.Is(err, errUnanswered) {
		return c.server.silent(method)
	}
	return err
}

// watch subscribes to those of the topics that the server has, and has not been asked for.
func (c *connection) watch(r *request, wanted topics) error {
	fresh := topics{}
	for topic := range wanted {
		capability := strings.TrimSuffix(topic, "ListChanged") + ".listChanged"
		if strings.HasPrefix(topic, resourceTopic) {
			capability = "resources.subscribe"
		}
		if !c.watched[topic] && c.greeting.can(capability) {
			fresh[topic] = true
		}
	}
	maps.Copy(c.watched, fresh)
	if len(fresh) > 0 && c.greeting.stateless() {
		return c.ask(r, methodListen, object{"notifications": fresh.filter()})
	}
	for _, uri := range fresh.resources() {
		if err := c.ask(r, methodSubscribe, object{"uri": uri}); err != nil {
			return fmt.Errorf("could not subscribe to %s: %w", uri, err)
		}
	}
	return nil
}

func (c *connection) setLevel(r *request) error {
	level := r.caller.logLevel
	if level == nil || string(level) == c.level || c.greeting.stateless() || !c.greeting.can("logging") {
		return nil
	}
	c.level = string(level)
	return c.ask(r, methodSetLevel, object{"level": level})
}
