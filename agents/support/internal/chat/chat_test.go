package chat

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
	"github.com/offbook-dev/offbook/agents/support/internal/guard"
	"github.com/offbook-dev/offbook/kit/llm"
)

func TestTheModelRemembersWhatWasShown(t *testing.T) {
	model := llm.NewScripted(llm.Say("You pay £1."), llm.Say("Goodbye."))
	r := newRig(t, model)
	shown := r.say("What do I pay?", "£30.00")
	r.say("Thanks", "Goodbye.")
	var history []string
	for _, message := range model.Calls()[1].Messages[1:] {
		history = append(history, message.Text())
	}
	if want := []string{"What do I pay?", shown.Text, "Thanks"}; !slices.Equal(history, want) {
		t.Errorf("got %q", history)
	}
}

func TestTheAgentsOwnStatementsPassItsGuard(t *testing.T) {
	r := newRig(t, nil)
	plans, _ := r.company.Plans(t.Context())
	if err := r.company.ChangePlan(t.Context(), sarah.ID, fibre500); err != nil {
		t.Fatal(err)
	}
	for _, id := range []string{"C-1001", "C-1002", "C-1003"} {
		account, _ := r.company.Account(t.Context(), id)
		if refusal := guard.CheckReply(guard.Reply{
			Question: "Am I in contract?", Text: statement(&account),
			Account: func() *broadband.Account { return &account }, Plans: func() []broadband.Plan { return plans },
		}); refusal != nil {
			t.Errorf("%s: %v", statement(&account), refusal)
		}
	}
}

func TestAnUncheckedReplySaysSo(t *testing.T) {
	r := newRig(t, llm.NewScripted(llm.Say("You pay £1.")))
	r.config.UnsafeSkipReplyGuard = true
	r.say("What do I pay?", unchecked+"\n\nYou pay £1.")
}

func TestATurnStopsWhenItsTokensAreSpent(t *testing.T) {
	costly := llm.Call("get_account", nil)
	costly.Usage = &llm.Usage{Input: turnLimits.Tokens}
	r := newRig(t, llm.NewScripted(costly, llm.Say("Hello.")))
	r.say("Hello", gaveUp)
	r.say("Hello", "Hello.")
}

func TestASilentModelHoldsItsConversationOnlyUntilTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, llm.ClientFunc(func(ctx context.Context, _ llm.Request) (*llm.Response, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}))
		start := time.Now()
		go func() {
			synctest.Wait()
			if _, err := r.Send(t.Context(), sarah, r.id, "Hello?"); !errors.Is(err, ErrBusy) {
				t.Errorf("a second message: %v", err)
			}
		}()
		if r.say("Hello", gaveUp); time.Since(start) != turnLimits.Time {
			t.Errorf("gave up after %v", time.Since(start))
		}
	})
}

func TestConversationsAreBounded(t *testing.T) {
	model := llm.NewScripted()
	r := newRig(t, model)
	wantErr := func(id, message string, want error) {
		t.Helper()
		if _, err := r.Send(t.Context(), sarah, id, message); !errors.Is(err, want) {
			t.Errorf("conversation %s: got %v, want %v", id, err, want)
		}
	}
	for range mostTurns - 1 {
		r.say(guard.Phrase, nothingWaits)
	}
	model.Then(asksFor(fibre500), llm.Say("Goodbye."))
	r.say("Something faster", guard.Phrase)
	wantErr(r.id, "Hello", ErrFull)
	r.say(guard.Phrase, "is booked")
	wantErr(r.id, guard.Phrase, ErrFull)

	var last string
	for range mostConversations {
		r.Start(daniel)
		wantErr(r.id, "Hello", ErrFull)
	}
	for range mostConversations {
		r.clock = r.clock.Add(time.Second)
		last = r.Start(sarah)
	}
	wantErr(r.id, "Hello", ErrNoConversation)
	wantErr(last, guard.Phrase, nil)
	r.clock = r.clock.Add(idleLife + time.Second)
	wantErr(last, guard.Phrase, ErrNoConversation)
}

func TestEveryTurnIsTracedWithoutItsWords(t *testing.T) {
	model := llm.NewScripted(llm.Call("search_help", map[string]string{"query": "CANARY"}), llm.Call("CANARY", nil), llm.Say("CANARY, you pay £1.")).
		ThenFail(&llm.Error{Status: 400, Message: "bad input: CANARY"}).ThenFail(errors.New("CANARY"))
	r := newRig(t, model)
	r.say("CANARY", withheld)
	r.say("CANARY", gaveUp)
	r.say("CANARY", gaveUp)
	r.say(guard.Phrase, nothingWaits)

	var turns []string
	traces := map[string]bool{}
	for _, span := range r.spans.GetSpans() {
		traces[span.SpanContext.TraceID().String()] = true
		for _, attribute := range span.Attributes {
			if attribute.Key == "support.end" || attribute.Key == "support.refused_by" {
				turns = append(turns, attribute.Value.String())
			}
		}
	}
	if got := strings.Join(turns, " "); got != `done ["price"] error [] error [] unconfirmed ["just-asked"]` || len(traces) != 4 {
		t.Errorf("%d traces, of %s", len(traces), got)
	}
	spans, err := json.Marshal(r.spans.GetSpans())
	if err != nil || !strings.Contains(string(spans), "execute_tool search_help") || !strings.Contains(r.logged.String(), "status=400") {
		t.Fatalf("got %s and %s, %v", spans, &r.logged, err)
	}
	for _, private := range []string{"CANARY", sarah.ID, "£"} {
		if strings.Contains(string(spans)+r.logged.String(), private) {
			t.Errorf("%s was recorded", private)
		}
	}
}
