package chat

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/offbook-dev/offbook/agents/support/internal/auth"
	"github.com/offbook-dev/offbook/agents/support/internal/guard"
	"github.com/offbook-dev/offbook/kit/llm"
)

const nothingWaits = "No change is waiting"

func TestTheRequestIsTheAgentsOwnAndBindsOneChange(t *testing.T) {
	r := newRig(t, llm.NewScripted(llm.Together(llm.Say("It is FREE!"), asksFor(fibre500), asksFor(fibre900)), llm.Say("Anything else?")))
	reply := r.say("Something faster", "Fibre 500 at £42.00 a month, starting on 1 April 2026")
	if strings.Contains(reply.Text, "FREE") || *reply.Offer != fibre500 {
		t.Errorf("got %+v", reply)
	}
	r.wantWrites(0)
	if reply := r.say(guard.Phrase, "Fibre 500 is booked"); reply.Offer != nil {
		t.Errorf("the confirming turn offered %+v", reply.Offer)
	}
	r.wantWrites(1)
}

func TestPhrasesSentTogetherConfirmOnce(t *testing.T) {
	r := newRig(t, llm.NewScripted(asksFor(fibre500), asksFor(fibre900), llm.Say("Anything else?")))
	r.say("Something faster", guard.Phrase)
	var senders sync.WaitGroup
	for range 20 {
		senders.Go(func() {
			if _, err := r.Send(t.Context(), sarah, r.id, guard.Phrase); err != nil && !errors.Is(err, ErrBusy) {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	r.say(guard.Phrase, nothingWaits)
	r.wantWrites(1)
}

func TestTwoConversationsCannotBothConfirmOneChange(t *testing.T) {
	r := newRig(t, llm.NewScripted(asksFor(fibre500), asksFor(fibre500), llm.Say("Anything else?"), llm.Say("Sorry.")))
	first, second := r.id, r.Start(sarah)
	for _, r.id = range []string{second, first} {
		r.say("Something faster", guard.Phrase)
	}
	r.beforeWrite = func() {
		if _, err := r.Send(t.Context(), sarah, second, guard.Phrase); !errors.Is(err, ErrBusy) {
			t.Errorf("during the first write: %v", err)
		}
	}
	r.say(guard.Phrase, "is booked")
	r.id = second
	r.say(guard.Phrase, notChanged)
	r.wantWrites(1)
}

func TestAnOfferIsForItsOwnConversation(t *testing.T) {
	r := newRig(t, llm.NewScripted(asksFor(fibre500)))
	r.say("Something faster", guard.Phrase)
	if _, err := r.Send(t.Context(), daniel, r.id, guard.Phrase); !errors.Is(err, ErrNoConversation) {
		t.Errorf("another customer: %v", err)
	}
	r.id = r.Start(sarah)
	r.say(guard.Phrase, nothingWaits)
	r.wantWrites(0)
}

func TestWithNoStepUpTheOfferIsMadeAgain(t *testing.T) {
	r := newRig(t, llm.NewScripted(asksFor(fibre500), llm.Say("Anything else?")))
	request := r.say("Something faster", guard.Phrase)
	reply, err := r.Send(t.Context(), auth.Customer{ID: sarah.ID}, r.id, guard.Phrase)
	if err != nil || !strings.Contains(reply.Text, "password") || !strings.HasSuffix(reply.Text, request.Text) || *reply.Offer != fibre500 {
		t.Errorf("got %+v, %v", reply, err)
	}
	r.wantWrites(0)
	r.say(guard.Phrase, "is booked")
	r.wantWrites(1)
}

func TestAnOfferLapses(t *testing.T) {
	r := newRig(t, llm.NewScripted(asksFor(fibre500)))
	r.say("Something faster", guard.Phrase)
	r.clock = r.clock.Add(11 * time.Minute)
	r.say(guard.Phrase, "lapsed")
	r.wantWrites(0)
}

func TestAConfirmedChangeIsCheckedAgainOnFreshFacts(t *testing.T) {
	r := newRig(t, llm.NewScripted(asksFor(fibre500), llm.Say("All done!")))
	r.say("Something faster", guard.Phrase)
	if err := r.company.ChangePlan(t.Context(), sarah.ID, fibre500); err != nil {
		t.Fatal(err)
	}
	if reply := r.say(guard.Phrase, ""); reply.Text != notChanged {
		t.Errorf("got %q", reply.Text)
	}
	r.wantWrites(0)
}

func TestAWishJustifiesOneChange(t *testing.T) {
	r := newRig(t, llm.NewScripted(asksFor(fibre500), llm.Say("Anything else?"), asksFor(fibre900), llm.Say("Goodbye.")))
	r.say("Something faster", guard.Phrase)
	r.say(guard.Phrase, "is booked")
	r.say("Thanks", "Goodbye.")
}

func TestLeavingDoesNotCutAConfirmedWrite(t *testing.T) {
	r := newRig(t, llm.NewScripted(asksFor(fibre500), llm.Say("Anything else?")))
	r.say("Something faster", guard.Phrase)
	gone, leave := context.WithCancel(t.Context())
	leave()
	if _, err := r.Send(gone, sarah, r.id, guard.Phrase); err != nil {
		t.Fatal(err)
	}
	r.wantWrites(1)
}
