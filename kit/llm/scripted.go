package llm

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
)

// Scripted is a Client for tests, which gives reply N to call N and fails when it has none left.
// It is metered, and gives an id to each tool call that has none.
type Scripted struct {
	mu    sync.Mutex
	steps []step
	calls []Request
}

type step struct {
	reply Response
	err   error
}

// NewScripted returns a client that gives the replies in order.
func NewScripted(replies ...Response) *Scripted {
	return new(Scripted).Then(replies...)
}

// Then adds replies to the end of the script, and returns s.
func (s *Scripted) Then(replies ...Response) *Scripted {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, reply := range replies {
		s.steps = append(s.steps, step{reply: reply.clone()})
	}
	return s
}

// ThenFail adds a call that fails with err to the end of the script, and returns s.
func (s *Scripted) ThenFail(err error) *Scripted {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steps = append(s.steps, step{err: err})
	return s
}

// Calls returns copies of the requests so far, as they were when they were made.
func (s *Scripted) Calls() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cloneEach(s.calls, Request.clone)
}

// Generate returns the next reply. It streams it a word at a time, if asked to.
func (s *Scripted) Generate(ctx context.Context, request Request) (*Response, error) {
	return Metered(ClientFunc(s.generate)).Generate(ctx, request)
}

func (s *Scripted) generate(ctx context.Context, request Request) (*Response, error) {
	reply, err := s.next(request)
	if err != nil {
		return nil, err
	}
	return reply, stream(ctx, reply.Message, request.OnDelta)
}

func (s *Scripted) next(request Request) (*Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, request.clone())
	number := len(s.calls)
	if number > len(s.steps) {
		return nil, fmt.Errorf("the script has no reply for call %d: it holds %d", number, len(s.steps))
	}
	step := s.steps[number-1]
	if step.err != nil {
		return nil, step.err
	}
	for i, part := range step.reply.Message.Parts {
		if part.Call != nil && part.Call.ID == "" {
			part.Call.ID = unusedID(request.Messages, fmt.Sprintf("call_%d_%d", number, i+1))
		}
	}
	return &step.reply, nil
}

// unusedID lengthens id until it is new to a history, which an earlier script may have written.
func unusedID(history []Message, id string) string {
	for _, message := range history {
		for _, call := range message.ToolCalls() {
			if call.ID == id {
				return unusedID(history, id+"x")
			}
		}
	}
	return id
}

// stream passes on a message that is already whole, a word at a time.
func stream(ctx context.Context, message Message, onDelta func(Part)) error {
	if onDelta == nil {
		return nil
	}
	for _, part := range message.Parts {
		if part.Kind != PartText && part.Kind != PartReasoning && part.Kind != PartRefusal {
			continue
		}
		for word := range strings.SplitAfterSeq(part.Text, " ") {
			if err := ctx.Err(); err != nil {
				return err
			}
			if word != "" {
				onDelta(Part{Kind: part.Kind, Text: word})
			}
		}
	}
	return nil
}

// Say returns a scripted reply of text. Like those of Call and Together, it
// costs nothing until you set its Usage and CostUSD.
func Say(text string) Response {
	return free(Response{Message: Assistant(text), Stop: StopEnd})
}

// Call returns a scripted reply that asks for a tool. The args are a value that marshals to a JSON
// object, nil for none, or a string or json.RawMessage of what the model wrote, which need not be
// valid. Call panics if they cannot be marshalled.
func Call(name string, args any) Response {
	var written string
	switch args := args.(type) {
	case nil:
	case string:
		written = args
	case json.RawMessage:
		written = string(args)
	default:
		encoded, err := json.Marshal(args)
		if err != nil {
			panic(fmt.Sprintf("llm.Call: the arguments of %s: %v", name, err))
		}
		written = string(encoded)
	}
	call := &ToolCall{Name: name, Args: json.RawMessage("{}")}
	if trimmed := strings.TrimSpace(written); strings.HasPrefix(trimmed, "{") && json.Valid([]byte(trimmed)) {
		call.Args = json.RawMessage(trimmed)
	} else if trimmed != "" && trimmed != "null" {
		call.BadArgs = written
	}
	return free(Response{Message: Message{Role: RoleAssistant, Parts: []Part{{Kind: PartToolCall, Call: call}}}, Stop: StopToolCalls})
}

// Together returns one scripted reply that holds all that the given ones do, such as several tool calls.
func Together(replies ...Response) Response {
	whole := free(Response{Message: Message{Role: RoleAssistant}, Stop: StopEnd})
	for _, reply := range replies {
		whole.Message.Parts = append(whole.Message.Parts, reply.Message.clone().Parts...)
		if reply.Stop != "" && reply.Stop != StopEnd {
			whole.Stop = reply.Stop
		}
		if reply.Usage != nil {
			*whole.Usage = whole.Usage.Add(*reply.Usage)
		}
		if reply.CostUSD != nil {
			*whole.CostUSD += *reply.CostUSD
		}
	}
	return whole
}

// free returns reply at a known price of nothing.
func free(reply Response) Response {
	reply.Usage, reply.CostUSD = new(Usage), new(float64)
	return reply
}
