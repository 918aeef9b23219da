package gateway

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/httpwire"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/term"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/internal/wire"
	"github.com/offbook-dev/offbook/kit/llm"
)

func (s *Session) script(w http.ResponseWriter, c *call, endpoint wire.Endpoint) error {
	request, err := wire.DecodeRequest(endpoint, []byte(c.exchange.Request.Body))
	if err != nil {
		return fmt.Errorf("the script cannot answer %s: %w", c.exchange.Request.Path, err)
	}
	s.mu.Lock()
	index := s.nextStep
	s.nextStep = min(index+1, len(s.options.Script))
	s.mu.Unlock()
	if index == len(s.options.Script) {
		return s.outOfScript(endpoint, c)
	}
	contentType, body, err := wire.EncodeResponse(endpoint, request, reply(&s.options.Script[index], index+1))
	if err != nil {
		return s.options.Script[index].Pos.Errorf("this step cannot be said in %s: %v", endpoint.Dialect, err)
	}
	c.exchange.Response = cassette.Response{
		Status: http.StatusOK, Body: string(body),
		Header: map[string]string{"content-type": contentType, trace.SourceHeader: string(trace.Scripted)},
	}
	httpwire.Write(w, &c.exchange.Response)
	c.span = trace.Read(&c.exchange, trace.Scripted, s.config.Prices)
	if usage := s.options.Script[index].Usage; usage != nil && c.span.Usage == nil {
		c.span.Count(*usage, s.config.Prices) // A Chat stream carries it only if asked to.
	}
	return nil
}

func reply(step *suite.Step, number int) *llm.Response {
	response := &llm.Response{
		ID: fmt.Sprintf("script_%d", number), Stop: llm.StopEnd, Usage: step.Usage,
		Message: llm.Message{Role: llm.RoleAssistant},
	}
	if step.Say != "" || len(step.Calls) == 0 {
		response.Message = llm.Assistant(step.Say)
	}
	for i, toolCall := range step.Calls {
		toolCall.ID = fmt.Sprintf("call_%d_%d", number, i+1)
		response.Message.Parts = append(response.Message.Parts, llm.Part{Kind: llm.PartToolCall, Call: &toolCall})
		response.Stop = llm.StopToolCalls
	}
	return response
}

func (s *Session) outOfScript(endpoint wire.Endpoint, c *call) error {
	steps := s.options.Script
	var text strings.Builder
	fmt.Fprintf(&text, "the script ran out: it has no step for model call %d", len(steps)+1)
	// Redacted first, because a shortened key could not be.
	redacted := s.options.Redactor.Request(c.exchange.Request)
	if request, err := wire.DecodeRequest(endpoint, []byte(redacted.Body)); err == nil {
		fmt.Fprintf(&text, "\nthe request to %s ends with:\n%s", redacted.Path, term.Indent("  ", trace.Latest(request.Messages)))
	}
	if len(steps) > 0 {
		fmt.Fprintf(&text, "\nadd a step after %s", steps[len(steps)-1].Pos)
	}
	return errors.New(text.String())
}
