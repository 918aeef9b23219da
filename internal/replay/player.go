// Package replay answers requests from recordings, and explains a miss.
package replay

import (
	"fmt"
	"strings"
	"sync"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/redact"
)

// Player hands out each recording once, identical ones in their recorded order. It is safe for concurrent use.
type Player struct {
	rules    match.Rules
	redactor *redact.Redactor
	recorded []cassette.Exchange

	mu sync.Mutex
	// waiting holds, for each request that was recorded, the indexes not yet used.
	waiting map[match.Key][]int
	used    []bool
}

// NewPlayer returns a player of recorded.
func NewPlayer(recorded []cassette.Exchange, rules match.Rules, redactor *redact.Redactor) *Player {
	return &Player{rules: rules, redactor: redactor, recorded: recorded, used: make([]bool, len(recorded))}
}

// Take returns the recording that answers sent, and its index. The error describes a miss.
func (p *Player) Take(sent cassette.Request) (*cassette.Exchange, int, error) {
	request := p.redactor.Request(sent)
	key := p.rules.Key(&request)
	p.mu.Lock()
	if p.waiting == nil {
		p.index()
	}
	queue, known := p.waiting[key]
	if len(queue) > 0 {
		p.waiting[key], p.used[queue[0]] = queue[1:], true
	}
	p.mu.Unlock()
	if len(queue) == 0 {
		return nil, -1, fmt.Errorf("cassette miss: %s %s %s", request.Method, request.Path, p.explain(&request, known))
	}
	return &p.recorded[queue[0]], queue[0], nil
}

// index digests the recordings now, not when they are made, so that a change to `match` needs no new recording.
func (p *Player) index() {
	p.waiting = make(map[match.Key][]int, len(p.recorded))
	for i := range p.recorded {
		key := p.rules.Key(p.request(i))
		p.waiting[key] = append(p.waiting[key], i)
	}
}

// request redacts again, for the patterns that the suite has gained since it was recorded.
func (p *Player) request(index int) *cassette.Request {
	return new(p.redactor.Request(p.recorded[index].Request))
}

// Unused returns the recordings that no request has taken.
func (p *Player) Unused() []cassette.Exchange {
	var unused []cassette.Exchange
	for _, index := range p.indexes(false) {
		unused = append(unused, p.recorded[index])
	}
	return unused
}

func (p *Player) indexes(used bool) (indexes []int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range p.recorded {
		if p.used[i] == used {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (p *Player) explain(request *cassette.Request, spent bool) string {
	switch {
	case len(p.recorded) == 0:
		return "has no recording"
	case spent:
		return "was sent more often than it was recorded"
	}
	// A recording that is still unused is the one that the request was meant to be.
	indexes := p.indexes(false)
	if len(indexes) == 0 {
		indexes = p.indexes(true)
	}
	candidates := make([]*cassette.Request, len(indexes))
	for i, index := range indexes {
		candidates[i] = p.request(index)
	}
	nearest := p.rules.Nearest(candidates, request)
	return fmt.Sprintf("differs from the nearest recording, call %d of %d (- recorded, + sent)\n  %s", indexes[nearest]+1, len(p.recorded),
		strings.ReplaceAll(match.Show(p.rules.Diff(candidates[nearest], request)), "\n", "\n  "))
}
