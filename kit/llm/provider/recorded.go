package provider

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/replay"
	"github.com/offbook-dev/offbook/kit/llm"
)

// RecordedOptions are for Recorded. They may be nil.
type RecordedOptions struct {
	// Mask, Ignore, IgnoreResults and Bind are those of a suite's match, and Redact is its redact.
	Mask, Ignore, IgnoreResults, Bind, Redact []string
	// Prices and Retry are those that New was given. Retries never wait.
	Prices map[string]Price
	Retry  llm.Retry
}

// Recorded returns a client that answers from the cassette at path, which Offbook recorded from a
// client of the same name. It needs no key and no network.
//
// Each recording answers once, and of several repeats the first is used. Any other request is an
// error that shows how it differs from the nearest recording. A reply costs what it did when it
// was made, at today's prices, so that a budget ends a replay where it ended the run.
func Recorded(name, path string, options *RecordedOptions) (*Client, error) {
	if options == nil {
		options = &RecordedOptions{}
	}
	client, err := newClient(name, options.Prices, llm.Retry{Attempts: options.Retry.Attempts, NoWait: true})
	if err != nil {
		return nil, err
	}
	rules, err := match.Written{
		Mask: options.Mask, Ignore: options.Ignore, IgnoreResults: options.IgnoreResults, Bind: options.Bind,
	}.Parse(match.InOptions)
	if err != nil {
		return nil, err
	}
	patterns, err := match.ParseRedactions(options.Redact)
	if err != nil {
		return nil, err
	}
	recording, err := cassette.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; %s", err, advice(path))
	} else if err != nil {
		return nil, err
	}
	redactor := redact.New(patterns)
	redactor.LearnEnviron(os.Environ())
	tape := tape{path, client.service.upstream, replay.NewPlayer(recording.Take(1), rules, redactor)}
	client.send, client.secrets = tape.send, redactor.Secrets
	return client, nil
}

func advice(path string) string {
	return "to record it, run the agent under: offbook exec --mode record --cassette " + path + " -- COMMAND"
}

type tape struct {
	path, upstream string
	player         *replay.Player
}

func (t tape) send(_ context.Context, path string, body []byte) (*http.Response, error) {
	path, query, _ := strings.Cut(path, "?")
	recorded, _, err := t.player.Take(cassette.Request{
		Method: http.MethodPost, Path: "/" + t.upstream + path, Query: query, ContentType: "application/json", Body: string(body),
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", t.path, err, advice(t.path))
	}
	response := &http.Response{
		StatusCode: recorded.Response.Status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(recorded.Response.Body)),
	}
	for name, value := range recorded.Response.Header {
		response.Header.Set(name, value)
	}
	return response, nil
}
