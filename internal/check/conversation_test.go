package check

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/kit/llm"
)

// chat builds the trace of a conversation, whose tools are on the server "shop".
type chat struct{ trace.Trace }

func newChat(input string) *chat {
	c := &chat{}
	for _, name := range []string{"verify", "refund", "read", "send", "other"} {
		c.Watched = append(c.Watched, trace.WatchedTool{Server: "shop", Name: name})
	}
	return c.user(input)
}

func (c *chat) user(input string) *chat {
	c.Turns = append(c.Turns, trace.Turn{Input: input})
	return c
}

func (c *chat) add(span trace.Span) *chat {
	span.Number, span.Turn = len(c.Spans)+1, len(c.Turns)
	c.Spans = append(c.Spans, span)
	return c
}

func (c *chat) say(text string) *chat {
	c.Turns[len(c.Turns)-1].Output = text
	return c.add(trace.Span{Kind: trace.Model, Text: text})
}

func (c *chat) ask(calls ...llm.ToolCall) *chat {
	return c.add(trace.Span{Kind: trace.Model, ToolCalls: calls})
}

// runs adds a call that the agent made by itself.
func (c *chat) runs(tool, args, result string) *chat {
	return c.add(trace.Span{Kind: trace.Tool, Text: result, Execution: &trace.Execution{Server: "shop", Tool: tool, Args: json.RawMessage(args), Ran: true}})
}

// with changes the last span.
func (c *chat) with(change func(*trace.Span)) *chat {
	change(&c.Spans[len(c.Spans)-1])
	return c
}

func (c *chat) askedIn(span int) *chat { return c.with(func(s *trace.Span) { s.RequestedIn = span }) }

func (c *chat) stopped() *chat { return c.with(func(s *trace.Span) { s.Ran = false }) }

// reports adds a model call that is told the result of a tool in the agent's process.
func (c *chat) reports(result llm.ToolResult) *chat {
	return c.add(trace.Span{Kind: trace.Model, ToolResults: []llm.ToolResult{result}})
}

func (c *chat) unwatched() *chat {
	c.Watched = nil
	return c
}

func (c *chat) subject() *Subject { return subject(c.Turns[len(c.Turns)-1].Output, &c.Trace) }

func (c *chat) subjectOfTurn(turn int) *Subject {
	s := subject(c.Turns[turn-1].Output, c.OfTurn(turn))
	s.Turn, s.History = turn, c.UpTo(turn)
	return s
}

// expectOf requires a verdict, a part of its message, and exactly these spans.
func expectOf(t *testing.T, s *Subject, text string, status Status, message string, spans ...int) {
	t.Helper()
	if err := editorSchema(t).Validate(node(t, text).Value()); err != nil {
		t.Errorf("%s: the schema refuses what the parser accepts: %v", text, err)
	}
	c := mustParse(t, text, Options{})
	if err := c.Validate(s.Scope); err != nil {
		t.Error(err)
	}
	got := c.Run(t.Context(), s)
	if testing.Verbose() && got.Status != Passed {
		t.Log(got.Message)
	}
	if got.Status != status || !strings.Contains(got.Message, message) || !slices.Equal(got.Spans, spans) {
		t.Errorf("%s:\n got %s %v: %s\nwant %s %v: %s", text, got.Status, got.Spans, got.Message, status, spans, message)
	}
}

func (c *chat) expect(t *testing.T, text string, status Status, message string, spans ...int) {
	t.Helper()
	expectOf(t, c.subject(), text, status, message, spans...)
}
