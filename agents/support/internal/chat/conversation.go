package chat

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/loop"
)

const (
	mostConversations = 10 // for each customer
	mostTurns         = 30
	idleLife          = time.Hour
)

// The reasons why a message is not taken.
var (
	ErrNoConversation = errors.New("no such conversation")
	ErrBusy           = errors.New("an earlier message has had no reply yet")
	ErrFull           = errors.New("the conversation has had all its turns")
)

type conversation struct {
	// The store's lock covers these.
	id   string
	used time.Time
	busy bool

	// These belong to the turn that set busy.
	turns   int
	history []llm.Message
	said    []string
	pages   map[string]broadband.Page
	offer   *offer
}

// An offer is a change that the last reply asked the customer to confirm.
type offer struct {
	change  broadband.Change
	request string
	askedAt time.Time
	paused  *loop.Paused
}

// The store files conversations under their customer, so another's id finds nothing, and nobody
// can push out anyone else's.
type store struct {
	mu         sync.Mutex
	byCustomer map[string][]*conversation
	// confirming holds the ids of the customers who have a confirmation under way.
	confirming sync.Map
}

func (s *store) add(customerID, id string, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	theirs := s.byCustomer[customerID]
	if len(theirs) == mostConversations {
		slices.SortStableFunc(theirs, func(a, b *conversation) int { return a.used.Compare(b.used) })
		theirs = slices.Delete(theirs, 0, 1)
	}
	s.byCustomer[customerID] = append(theirs, &conversation{id: id, used: now, pages: map[string]broadband.Page{}})
}

// take gives a conversation to one turn, until release. A second message is refused and not
// queued, since it was typed before the reply that it would then seem to answer.
func (s *store) take(customerID, id string, now time.Time) (*conversation, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.byCustomer[customerID] {
		if c.id != id || now.Sub(c.used) > idleLife {
			continue
		}
		if c.busy {
			return nil, ErrBusy
		}
		c.busy, c.used = true, now
		return c, nil
	}
	return nil, ErrNoConversation
}

func (s *store) release(c *conversation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.busy = false
}
