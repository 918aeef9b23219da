package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/trace"
)

// player hands out each recording once, identical ones in their recorded order.
type player struct {
	rules    match.Rules
	redactor *redact.Redactor
	recorded []cassette.Exchange

	mu sync.Mutex
	// waiting holds, for each request that was recorded, the indexes not yet used.
	waiting map[match.Key][]int
	used    []bool
}

func (s *Session) replay(w http.ResponseWriter, c *call) error {
	request := s.options.Redactor.Request(c.exchange.Request)
	index, spent := s.player.take(&request)
	if index < 0 {
		return s.miss(&request, spent)
	}
	recorded := &s.player.recorded[index]
	c.recorded, c.exchange.Host, c.exchange.Response = index, recorded.Host, recorded.Response
	write(w, &recorded.Response)
	c.span = trace.Read(&c.exchange, trace.Replayed, s.config.Prices)
	return nil
}

// take returns the index of the recording that answers request, or -1. spent is set if all that match it are used.
func (p *player) take(request *cassette.Request) (index int, spent bool) {
	key := p.rules.Key(request)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waiting == nil {
		p.index()
	}
	queue, known := p.waiting[key]
	if len(queue) == 0 {
		return -1, known
	}
	p.waiting[key], p.used[queue[0]] = queue[1:], true
	return queue[0], false
}

// index digests the recordings now, not when they are made, so that a change to `match` needs no new recording.
func (p *player) index() {
	p.waiting, p.used = make(map[match.Key][]int, len(p.recorded)), make([]bool, len(p.recorded))
	for i := range p.recorded {
		key := p.rules.Key(p.request(i))
		p.waiting[key] = append(p.waiting[key], i)
	}
}

// request redacts again, for the patterns that the suite has gained since it was recorded.
func (p *player) request(index int) *cassette.Request {
	return new(p.redactor.Request(p.recorded[index].Request))
}

func (p *player) unused() []cassette.Exchange {
	var unused []cassette.Exchange
	for i, exchange := range p.recorded {
		if p.used == nil || !p.used[i] {
			unused = append(unused, exchange)
		}
	}
	return unused
}

// nearest prefers a recording that is still unused, since that is the one that the request was meant to be.
func (p *player) nearest(request *cassette.Request) int {
	var indexes, used []int
	p.mu.Lock()
	for i := range p.recorded {
		if p.used[i] {
			used = append(used, i)
		} else {
			indexes = append(indexes, i)
		}
	}
	p.mu.Unlock()
	if len(indexes) == 0 {
		indexes = used
	}
	candidates := make([]*cassette.Request, len(indexes))
	for i, index := range indexes {
		candidates[i] = p.request(index)
	}
	return indexes[p.rules.Nearest(candidates, request)]
}

func (s *Session) miss(request *cassette.Request, spent bool) error {
	var text strings.Builder
	fmt.Fprintf(&text, "cassette miss: %s %s ", request.Method, request.Path)
	switch recorded := s.player.recorded; {
	case len(recorded) == 0:
		text.WriteString("has no recording")
	case spent:
		text.WriteString("was sent more often than it was recorded")
	default:
		nearest := s.player.nearest(request)
		fmt.Fprintf(&text, "differs from the nearest recording, call %d of %d (- recorded, + sent)\n", nearest+1, len(recorded))
		text.WriteString(indent(match.Show(s.config.Match.Diff(s.player.request(nearest), request))))
	}
	if s.options.Advice != nil {
		text.WriteString("\n" + s.options.Advice())
	}
	return errors.New(text.String())
}

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }
