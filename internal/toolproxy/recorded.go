package toolproxy

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/order"
	"github.com/offbook-dev/offbook/internal/replay"
)

// tape holds a session's recordings of the requests that are each answered once.
type tape struct {
	session   *Session
	exchanges []cassette.Exchange
	player    *replay.Player
	cues      []order.Cue
	// taken holds the indexes that have answered.
	taken sync.Map
}

// newTape also gives each recorded MCP server its handshake and listings.
func newTape(s *Session) *tape {
	t := &tape{session: s}
	latest := map[*station]int{}
	for _, exchange := range s.options.Recorded {
		st := s.station(exchange.Server)
		if st != nil {
			if server, ok := st.backend.(*recordedServer); ok && server.keep(exchange, latest[st]-1) {
				continue
			}
		}
		t.exchanges = append(t.exchanges, exchange)
		latest[st] = len(t.exchanges)
	}
	t.player = replay.NewPlayer(t.exchanges, s.rules, s.options.Redactor)
	t.cues = s.options.Order.Expect(t.exchanges)
	return t
}

// take returns the recording that answers a step, whose playing the caller must End.
func (t *tape) take(p *step) (*cassette.Exchange, error) {
	exchange, index, err := t.player.Take(p.exchange.Request)
	if err == nil {
		p.playing, err = p.order.Replay(&t.cues[index], t.session.ending.Done())
	}
	if err != nil {
		return nil, t.session.miss(err)
	}
	p.recorded = index
	t.taken.Store(index, true)
	return exchange, nil
}

// awaited is the miss of a call that the agent no longer cancels.
func (t *tape) awaited(exchange *cassette.Exchange) error {
	return t.session.miss(fmt.Errorf("cassette miss: %s was cancelled when it was recorded, and %w", exchange.Request.Path, order.ErrAwaited))
}

// recordedServer answers as an MCP server once did.
type recordedServer struct {
	*station
	// standing are the handshake and the listings, which answer any number of times.
	standing []standing
	opened   sync.Once
}

type standing struct {
	cassette.Exchange
	method string
	// after is the index on the tape of the request that changed it, or -1.
	after int
}

// keep reports whether an exchange is a standing one.
func (s *recordedServer) keep(exchange cassette.Exchange, after int) bool {
	method := strings.TrimPrefix(exchange.Request.Path, s.path(""))
	_, isStanding := listings[method]
	if isStanding = isStanding || method == methodInitialize || method == methodDiscover; isStanding {
		s.standing = append(s.standing, standing{exchange, method, after})
	}
	return isStanding
}

func (s *recordedServer) greet(*request) (*greeting, error) {
	for _, recorded := range s.standing {
		if recorded.method != methodInitialize && recorded.method != methodDiscover {
			continue
		}
		response, after, err := s.standingResponse(&recorded.Exchange)
		s.opened.Do(func() { s.announceAll(after) })
		return &greeting{recorded.method, response}, err
	}
	return nil, s.session.miss(fmt.Errorf("cassette miss: the tool server %s has no recording", s.server.Name))
}

func (s *recordedServer) standingResponse(exchange *cassette.Exchange) (response *message, after []event, err error) {
	restored := *exchange
	restored.Response = s.session.rules.Restored(exchange.Response)
	if _, response, after, err = readTranscript(&restored); err == nil && response == nil {
		err = fmt.Errorf("the recording of %s is damaged: it has no response", exchange.Request.Path)
	}
	if err != nil {
		return nil, nil, s.session.miss(err)
	}
	return response, after, nil
}

// list answers as the server did after the latest request that has been replayed.
func (s *recordedServer) list(r *request) (*message, error) {
	g, err := s.greet(r)
	if err != nil {
		return nil, err
	}
	rules, redactor := s.session.rules, s.session.options.Redactor
	sent := redactor.Request(s.stored(r.method, r.params))
	var found *cassette.Exchange
	for i, recorded := range s.standing {
		_, reached := s.session.tape.taken.Load(recorded.after)
		if recorded.method == r.method && (found == nil || reached || recorded.after < 0) &&
			rules.Key(new(redactor.Request(recorded.Request))) == rules.Key(&sent) {
			found = &s.standing[i].Exchange
		}
	}
	switch {
	case found != nil:
		response, _, err := s.standingResponse(found)
		return response, err
	case g.error != nil:
		return g.message, nil
	case !g.can(listings[r.method].capability):
		return errorOf(codeNoMethod, "Method not found"), nil
	default:
		return nil, s.session.miss(fmt.Errorf("cassette miss: %s %s has no recording", sent.Path, sent.Body))
	}
}

func (s *recordedServer) call(r *request, p *step) (*message, error) {
	if _, err := s.greet(r); err != nil {
		return nil, err
	}
	exchange, err := s.session.tape.take(p)
	if r.pass(); err != nil {
		return nil, err
	}
	defer p.playing.End()
	before, response, after, err := readTranscript(exchange)
	if err != nil {
		return nil, s.session.miss(err)
	}
	ctx, cancel := either(r.ctx, s.session.ending)
	defer cancel()
	if err := s.play(ctx, r, exchange, before); err != nil {
		return nil, err
	}
	if response == nil && p.playing.AwaitCancel(r.left) {
		return nil, errUnanswered
	} else if response == nil {
		return nil, s.session.tape.awaited(exchange)
	}
	p.playing.Await()
	s.announceAll(after)
	return response, nil
}

// play sends what went before a response, and requires the agent to answer the server's requests as it did.
func (s *recordedServer) play(ctx context.Context, r *request, exchange *cassette.Exchange, events []event) error {
	type question struct {
		method string
		await  func(context.Context) *message
	}
	open := map[string]question{}
	for _, e := range events {
		switch asked, isOpen := open[string(e.id)]; {
		case e.isRequest():
			open[string(e.id)] = question{e.method, r.ask(s.station, e.message)}
		case !e.isAnswer:
			r.notify(s.station, e.message)
		case isOpen:
			answer := asked.await(ctx)
			if answer == nil {
				return errUnanswered
			}
			if difference := s.compare(e.message, answer); difference != "" {
				return s.session.miss(fmt.Errorf("cassette miss: during %s the agent's answer to %s differs from the recording (- recorded, + sent)\n  %s",
					exchange.Request.Path, asked.method, strings.ReplaceAll(difference, "\n", "\n  ")))
			}
		}
	}
	return nil
}

func (s *recordedServer) compare(recorded, sent *message) (difference string) {
	rules := s.session.rules
	var requests [2]cassette.Request
	for i, answer := range [...]*message{recorded, sent} {
		requests[i] = s.session.options.Redactor.Request(cassette.Request{Body: string(storedAnswer(answer).members().raw())})
	}
	if rules.Key(&requests[0]) == rules.Key(&requests[1]) {
		return ""
	}
	return match.Show(rules.Diff(&requests[0], &requests[1]))
}

func (s *recordedServer) announceAll(events []event) {
	for _, e := range events {
		if !e.isAnswer && !e.isRequest() {
			s.announce(e.message)
		}
	}
}

func (s *recordedServer) watch(r *request, _ topics) error { return s.survey(r) }

func (s *recordedServer) tell(*message, http.Header) {}

// survey fails with no recording even if the agent asked nothing, as it would had the agent started in this case.
func (s *recordedServer) survey(r *request) error {
	_, err := s.greet(r)
	return err
}

func (s *recordedServer) close() string { return "" }

func (s *recordedServer) introduction() []cassette.Exchange {
	exchanges := make([]cassette.Exchange, len(s.standing))
	for i, recorded := range s.standing {
		exchanges[i] = recorded.Exchange
	}
	return exchanges
}
