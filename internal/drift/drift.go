// Package drift sends recorded requests to the live model, and tells a change of wording from a change of behaviour.
package drift

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"sync"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/runner"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/internal/wire"
)

// Recording is one cassette to test.
type Recording struct {
	Name, Path string
	Live       *runner.Live
	// Exhibit is the case as it replayed. It is nil for a cassette of no case, or with a ReplayError.
	Exhibit     *runner.Exhibit
	ReplayError string
}

// Report is the document that --json prints.
type Report struct {
	Summary struct {
		Same      int `json:"same"`
		Wording   int `json:"wording"`
		Behaviour int `json:"behaviour"`
		Errored   int `json:"errored"`
	} `json:"summary"`
	Live  gateway.Spend `json:"live"`
	Cases []Case        `json:"cases"`
}

// Case is what became of one recording. Its Kind is the gravest of its Changes.
type Case struct {
	Name     string   `json:"name"`
	Cassette string   `json:"cassette"`
	Kind     Kind     `json:"kind"`
	Calls    int      `json:"calls"`
	Changes  []Change `json:"changes"`
	Notes    []string `json:"notes,omitempty"`
}

// Test sends the recordings, that many at once. It leaves out those that hold no call to a real model.
func Test(ctx context.Context, recordings []Recording, jobs int) *Report {
	cases, slots := make([]Case, len(recordings)), make(chan struct{}, jobs)
	var running sync.WaitGroup
	for i := range recordings {
		slots <- struct{}{}
		running.Go(func() {
			cases[i] = recordings[i].test(ctx)
			<-slots
		})
	}
	running.Wait()
	r := &Report{Cases: slices.DeleteFunc(cases, func(c Case) bool { return c.Calls == 0 && c.Kind == Same })}
	for _, c := range r.Cases {
		switch c.Kind {
		case Same:
			r.Summary.Same++
		case Wording:
			r.Summary.Wording++
		case Errored:
			r.Summary.Errored++
		default:
			r.Summary.Behaviour++
		}
	}
	return r
}

func (r *Recording) test(ctx context.Context) Case {
	c := Case{Name: r.Name, Cassette: r.Path, Kind: Same, Changes: []Change{}}
	add := func(change Change) {
		if change.Kind != Same {
			change.Recorded, change.Live = r.Live.Scrub(change.Recorded), r.Live.Scrub(change.Live)
			c.Changes = append(c.Changes, change)
		}
		if change.Kind.gravity() > c.Kind.gravity() {
			c.Kind = change.Kind
		}
	}
	recorded, err := cassette.Load(r.Path)
	if errors.Is(err, fs.ErrNotExist) {
		// A case that replays with no cassette calls no real model.
		if r.ReplayError != "" {
			add(Change{Kind: Errored, Live: "it has no recording, and does not replay: " + r.ReplayError})
		}
		return c
	} else if err != nil {
		add(Change{Kind: Errored, Live: err.Error()})
		return c
	}
	var reworded []Change
	hasJudge := false
	for i, exchange := range recorded.Take(1) {
		hasJudge = hasJudge || exchange.Harness
		change, sent := r.resend(ctx, &exchange)
		if !sent {
			continue
		}
		if change.Call, c.Calls = i+1, c.Calls+1; change.Kind == Wording || change.Kind == Fields {
			reworded = append(reworded, change)
		}
		add(change)
	}
	// With other tools the case would go another way, and the recorded rest of it says nothing.
	switch {
	case c.Calls == 0 && !hasJudge, c.Kind != Same && c.Kind != Wording && c.Kind != Fields:
	case r.ReplayError != "":
		add(Change{Kind: Errored, Live: "its verdict could not be tested, as it does not replay: " + r.ReplayError})
	case r.Exhibit != nil && (hasJudge || reworded != nil):
		change, calls, note := r.rejudge(ctx, reworded)
		if c.Calls += calls; note != "" {
			c.Notes = append(c.Notes, note)
		}
		add(change)
	}
	return c
}

// resend passes over all but the agent's own calls that a real model answered.
func (r *Recording) resend(ctx context.Context, exchange *cassette.Exchange) (change Change, sent bool) {
	if exchange.Server != "" || exchange.Harness || exchange.Response.Status >= http.StatusBadRequest {
		return change, false
	}
	span := trace.Read(exchange, trace.Replayed, nil)
	switch {
	case span.Inert || span.Poll || span.Cancelled || span.Source == trace.Scripted:
		return change, false
	case span.Kind != trace.Model || trace.Endpoint(&exchange.Request).Kind != wire.Generate:
		return Change{Kind: Errored, Live: fmt.Sprintf("%s %s is in no dialect that Offbook reads", span.Method, span.Path)}, true
	case span.Error != "":
		return change, false
	}
	live, err := r.Live.Resend(ctx, &exchange.Request)
	if err != nil {
		return Change{Kind: Errored, Live: err.Error()}, true
	}
	return difference(&span, live, r.Live.Scrub), true
}
