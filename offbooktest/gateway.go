package offbooktest

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/recording"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/term"
)

// patience is how long the end of a test waits for calls that are under way.
const patience = 30 * time.Second

// Gateway stands in for the model during one test, and stops when that ends.
type Gateway struct {
	t        testing.TB
	config   *gateway.Config
	redactor *redact.Redactor
	file     *recording.File
	session  *gateway.Session
	server   *gateway.Server
	started  time.Time
}

// Options are those of Replay. They mean what the keys of the same names mean in a suite.
type Options struct {
	// Cassette is by default a file in testdata/cassettes that is named after the test.
	Cassette string
	// Mask, Bind and Redact are regular expressions, and Ignore are JSON paths.
	Mask, Bind, Ignore, Redact []string
	// IgnoreResults names tools, and Headers the request headers that count in matching.
	IgnoreResults, Headers []string
	// Upstreams are the addresses to record from, by name.
	Upstreams map[string]string
}

// Replay starts a gateway that answers from a cassette, or that records it under
// -offbook.record. A test that fails while recording keeps its old cassette. options may be nil.
func Replay(t testing.TB, options *Options) *Gateway {
	t.Helper()
	if options == nil {
		options = &Options{}
	}
	path := options.Cassette
	if path == "" {
		path = filepath.Join("testdata", "cassettes", cassette.FileName(t.Name()))
	}
	advice := "\nto record it: " + recordCommand(t.Name())
	g := newGateway(t, mode(), options)
	// The test may change its folder before it ends.
	path, err := filepath.Abs(path)
	if err == nil {
		g.file, err = recording.Open(path)
	}
	if err != nil {
		t.Fatal(term.Safe(err.Error()))
	}
	session := gateway.Options{Advice: func() string { return g.file.Whereabouts(1) + advice }}
	if g.config.Mode == gateway.Replay {
		session.Recorded = g.file.Old.Take(1)
	}
	g.start(session)
	return g
}

func newGateway(t testing.TB, mode gateway.Mode, options *Options) *Gateway {
	t.Helper()
	upstreams, upstreamErr := gateway.NewUpstreams(os.Environ()).With(options.Upstreams)
	rules, matchErr := match.Written{
		Mask: options.Mask, Ignore: options.Ignore, IgnoreResults: options.IgnoreResults, Bind: options.Bind, Headers: options.Headers,
	}.Parse(match.InOptions)
	patterns, redactErr := match.ParseRedactions(options.Redact)
	if err := errors.Join(upstreamErr, matchErr, redactErr); err != nil {
		t.Fatal(err)
	}
	return &Gateway{
		t: t, config: &gateway.Config{Mode: mode, Upstreams: upstreams, Match: rules},
		redactor: gateway.NewRedactor(patterns, os.Environ()), started: time.Now(),
	}
}

func (g *Gateway) start(options gateway.Options) {
	g.t.Helper()
	options.Redactor = g.redactor
	g.session = g.config.NewSession(context.Background(), options)
	var err error
	if g.server, err = gateway.Listen(gateway.Loopback, g.session); err != nil {
		g.t.Fatal(err)
	}
	g.t.Cleanup(g.stop)
}

func (g *Gateway) stop() {
	g.t.Helper()
	outcome := g.session.Close(patience)
	g.server.Close(0)
	if outcome.Fault != nil {
		g.t.Error(term.Safe(g.redactor.Text(outcome.Fault.Error())))
	}
	if len(outcome.UnusedSteps) > 0 {
		g.t.Log(term.Count(len(outcome.UnusedSteps), "step") + " of the script unused")
	}
	if g.file == nil {
		return
	}
	note, err := g.file.Conclude(g.config, g.redactor, outcome, !g.t.Failed() && !g.t.Skipped())
	if err != nil {
		g.t.Error(term.Safe(err.Error()))
	} else if note != "" {
		g.t.Log(term.Safe(note))
	}
}

// BaseURL returns the base URL that the SDK of "openai", "anthropic" or "gemini" takes.
// For another upstream, add the path that follows its address.
func (g *Gateway) BaseURL(upstream string) string {
	if upstream == "openai" {
		return g.server.URL + "/openai/v1"
	}
	return g.server.URL + "/" + upstream
}

// Key returns the key to give that SDK: a dummy, unless it is recording and the SDK's own variable has one.
func (g *Gateway) Key(upstream string) string {
	key := gateway.Key(os.Environ(), upstream)
	if key == "" {
		key = os.Getenv(strings.ToUpper(upstream) + "_API_KEY")
	}
	if key == "" || g.config.Mode == gateway.Replay {
		return gateway.DummyKey
	}
	return key
}

// Environ returns the whole environment for an agent that runs as a program.
func (g *Gateway) Environ() []string { return g.config.Environ(os.Environ(), g.server.URL) }
