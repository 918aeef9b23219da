package toolproxy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/order"
	"github.com/offbook-dev/offbook/internal/wire/sse"
)

const (
	// answerEvent names the events of a transcript that the agent sent.
	answerEvent = "answer"
)

// transcript is all that a server said from one request to the next: notifications, its
// own requests with the agent's answers, and the response. It is safe for concurrent use.
type transcript struct {
	mu     sync.Mutex
	events []event
	asked  int
}

type event struct {
	*message
	isAnswer bool
}

// add takes out the ids and tokens, which vary. A server's request is given a number, which it returns.
func (t *transcript) add(m *message) (id json.RawMessage) {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if m.isRequest() {
		t.asked++
		id = number(t.asked)
	}
	if m = m.withID(id); m.params != nil {
		params := objectOf(m.params).with(metaProgress, nil)
		meta := objectOf(params["_meta"])
		for _, key := range traceContext {
			delete(meta, key)
		}
		m.params = params.with("_meta", meta.rawOrNil()).raw()
	}
	t.events = append(t.events, event{message: m})
	return id
}

func (t *transcript) addAnswer(id json.RawMessage, answer *message) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.events = append(t.events, event{storedAnswer(answer).withID(id), true})
}

// storedAnswer leaves out what differs between SDKs.
func storedAnswer(answer *message) *message {
	if answer.error != nil {
		return &message{error: object{"code": number(answer.errorCode())}.raw()}
	}
	result := objectOf(answer.result)
	return resultOf(result.with("_meta", ownMeta(result).rawOrNil()))
}

// response returns the transcript as it is recorded: JSON if it is only a response, and otherwise events.
func (t *transcript) response() cassette.Response {
	t.mu.Lock()
	defer t.mu.Unlock()
	var body strings.Builder
	response := cassette.Response{Status: http.StatusOK, Header: map[string]string{order.Unfinished: order.NoReply}}
	for _, e := range t.events {
		if e.isAnswer {
			body.WriteString("event: " + answerEvent + "\n")
		} else if e.isResponse() {
			if response.Header = nil; len(t.events) == 1 || e.refusal != nil {
				return storedResponse(e.message)
			}
		}
		fmt.Fprintf(&body, "data: %s\n\n", e.members().raw())
	}
	response.Body = body.String()
	return response
}

func storedResponse(response *message) cassette.Response {
	if response.refusal != nil {
		return *response.refusal
	}
	return cassette.Response{Status: http.StatusOK, Body: string(response.withID(nil).members().raw())}
}

// readTranscript returns what comes before the response, the response if there is one, and what comes after.
func readTranscript(exchange *cassette.Exchange) (before []event, response *message, after []event, err error) {
	stored := &exchange.Response
	if stored.Status != http.StatusOK {
		return nil, refusalOf(order.Bare(stored)), nil, nil
	}
	parts := []sse.Event{{Data: []byte(stored.Body)}}
	if stored.Body == "" || cassette.IsEventStream(stored.Body) {
		parts = nil
		for _, block := range sse.Split([]byte(stored.Body)) {
			if part, ok := sse.Parse(block); ok {
				parts = append(parts, part)
			}
		}
	}
	for _, part := range parts {
		messages, _, err := parseMessages(part.Data)
		if err != nil {
			return nil, nil, nil, fmt.Errorf("the recording of %s is damaged: %w", exchange.Request.Path, err)
		}
		switch e := (event{messages[0], part.Name == answerEvent}); {
		case response != nil:
			after = append(after, e)
		case e.isResponse() && !e.isAnswer:
			response = e.message
		default:
			before = append(before, e)
		}
	}
	if response == nil && stored.Header[order.Unfinished] == "" {
		return nil, nil, nil, fmt.Errorf("the recording of %s is damaged: it has no response", exchange.Request.Path)
	}
	return before, response, after, nil
}

func (t *transcript) clear() {
	if t != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.events = nil
	}
}
