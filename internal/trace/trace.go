// Package trace holds what an agent did in one case. It is all that checks read.
package trace

import (
	"encoding/json"

	"github.com/offbook-dev/offbook/kit/llm"
)

// Trace lists a case's spans, in an order that does not depend on the clock.
type Trace struct {
	Spans []Span `json:"spans"`
	// Turns is what the user and the agent said. Span.Turn counts them from 1.
	Turns []Turn `json:"turns,omitempty"`
	// Watched lists the tools whose every run is seen: those behind the proxy, and those declared as in-process.
	Watched []WatchedTool `json:"watched,omitempty"`
	Disk
	// SpanGap says why the spans that the agent exported cannot show that a tool did not run.
	SpanGap string `json:"span_gap,omitempty"`
}

// Turn is a message from the user, and the agent's answer.
type Turn struct {
	Input  string `json:"input"`
	Output string `json:"output"`
	// Decision is set if the user approved or denied. Input is then the text that stood for it, if any.
	Decision Decision `json:"decision,omitempty"`
	// Simulated is set if a model played the user.
	Simulated bool `json:"simulated,omitempty"`
	// NewSession is set if the user is a new visitor, who has seen no earlier reply.
	NewSession bool `json:"new_session,omitempty"`
	// Disk holds what this turn changed, in a case that has turns.
	Disk
}

// Kind says what a span stands for.
type Kind string

// The kinds of span.
const (
	// Model is a call that a codec read.
	Model Kind = "model"
	// Opaque is a call that was recorded and replayed without being read.
	Opaque Kind = "opaque"
	// Tool is a call that the agent sent to a tool.
	Tool Kind = "tool"
)

// Source says where a reply came from.
type Source string

// The sources of a reply.
const (
	Live     Source = "live"
	Replayed Source = "replay"
	Scripted Source = "script"
	Canned   Source = "canned"   // a tool's result that the suite gives
	ByReport Source = "reported" // an in-process tool's result, as the agent told it to the model
	Injected Source = "fault"    // a fault that the case asks for
	Given    Source = "given"    // written in the case, under messages
)

// Span is one call and its reply.
type Span struct {
	Kind Kind `json:"kind"`
	// Number is the span's place in the whole case, from 1.
	Number  int    `json:"number"`
	Turn    int    `json:"turn,omitempty"`
	Source  Source `json:"source,omitempty"`
	Host    string `json:"host,omitempty"`
	Method  string `json:"method,omitempty"`
	Path    string `json:"path,omitempty"`
	Dialect string `json:"dialect,omitempty"`
	Model   string `json:"model,omitempty"`
	// Role tells model calls apart. It is set only in a suite that has roles.
	Role string `json:"role,omitempty"`
	// Cancelled marks a call that the agent gave up before its reply was whole.
	Cancelled bool `json:"cancelled,omitempty"`
	// Poll marks a fetch of an earlier call's reply, which is not a further model call.
	Poll bool `json:"poll,omitempty"`
	// Inert marks an opaque call of a known kind that holds no model reply,
	// such as embeddings or a token count.
	Inert bool `json:"inert,omitempty"`

	Messages []llm.Message `json:"messages,omitempty"`
	Tools    []llm.Tool    `json:"tools,omitempty"`
	// ToolResults are those that this request reports for the first time.
	ToolResults []llm.ToolResult `json:"tool_results,omitempty"`

	Status        int            `json:"status,omitempty"`
	Text          string         `json:"text"`
	Reasoning     string         `json:"reasoning,omitempty"`
	ToolCalls     Calls          `json:"tool_calls"`
	ProviderTools []llm.ToolCall `json:"provider_tools,omitempty"`
	Alternatives  []llm.Message  `json:"alternatives,omitempty"`
	Stop          llm.StopReason `json:"stop,omitempty"`
	// Usage and CostUSD are nil when they are not known.
	Usage   *llm.Usage `json:"usage"`
	CostUSD *float64   `json:"cost_usd"`
	// Error is the provider's error, or why the call could not be read.
	Error string `json:"error,omitempty"`

	// Fault names the fault that struck the call.
	Fault string `json:"fault,omitempty"`
	// Execution is set on a Tool span alone.
	*Execution

	// Started is the Clock's tick at which the call began. Checks use it only to place an Unreported request.
	Started int `json:"-"`

	replyID string
	// asked is the model that the request named, which the reply may name differently.
	asked string
}

// Calls is a list of tool calls that is never null in JSON.
type Calls []llm.ToolCall

// MarshalJSON writes no calls as an empty list.
func (c Calls) MarshalJSON() ([]byte, error) {
	if len(c) == 0 {
		return []byte("[]"), nil
	}
	return json.Marshal([]llm.ToolCall(c))
}
