package otlp

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/trace"
)

// The attribute by which each convention tells the kinds of span apart.
const (
	genAI         = "gen_ai.operation.name"
	vercel        = "ai.operationId"
	openInference = "openinference.span.kind"
	openLLMetry   = "traceloop.span.kind"
)

type spanID struct{ trace, span string }

// span is what is kept of a span.
type span struct {
	trace.Interval
	id, parent spanID
	// root has no parent in this process. agent spans a whole run of a framework's loop. ai is any span of the conventions.
	root, agent, ai bool
	run             *trace.ToolRun
	// denied holds the ids of the calls that a user would not approve.
	denied []string
}

func readSpan(raw *tracepb.Span) *span {
	a := attributesOf(raw.GetAttributes())
	s := &span{
		Interval: intervalOf(raw),
		id:       spanID{string(raw.GetTraceId()), string(raw.GetSpanId())},
		parent:   spanID{string(raw.GetTraceId()), string(raw.GetParentSpanId())},
	}
	s.root = strings.Trim(s.parent.span, "\x00") == "" || raw.GetFlags()&uint32(tracepb.SpanFlags_SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK) != 0
	s.agent = a[genAI] == "invoke_agent" || a[vercel] == "ai.generateText" || a[vercel] == "ai.streamText" || strings.EqualFold(a[openInference], "AGENT")
	_, s.ai = a.first(genAI, vercel, openInference, openLLMetry, "ai.toolCall.name")
	if s.run = readRun(raw, a); s.run != nil {
		s.run.Start = s.Start
	}
	for _, event := range raw.GetEvents() {
		if e := attributesOf(event.GetAttributes()); e["pydantic_ai.approval.approved"] == "false" {
			s.denied = append(s.denied, e["gen_ai.tool.call.id"])
		}
	}
	return s
}

// intervalOf gives the latest that the times can mean, since JavaScript rounds a start down
// to the millisecond, and counts the end from that.
func intervalOf(raw *tracepb.Span) trace.Interval {
	instant := func(nanoseconds uint64) time.Time { return time.Unix(0, int64(min(nanoseconds, 1<<62))) }
	start, end := instant(raw.GetStartTimeUnixNano()), instant(raw.GetEndTimeUnixNano())
	if start.Nanosecond()%int(time.Millisecond) == 0 {
		start, end = start.Add(time.Millisecond-1), end.Add(time.Millisecond-1)
	}
	return trace.Interval{Start: start, End: end}
}

// readRun returns nil for a span that is not of a tool.
func readRun(raw *tracepb.Span, a attributes) *trace.ToolRun {
	run := &trace.ToolRun{}
	var args string
	switch {
	case a[openLLMetry] == "tool":
		run.Name = cmp.Or(a["gen_ai.tool.name"], a["traceloop.entity.name"], strings.TrimSuffix(raw.GetName(), ".tool"))
		args, run.CallID = unwrapInput(a["traceloop.entity.input"])
		run.Result, run.HasResult = a.first("traceloop.entity.output")
	case a[genAI] == "execute_tool", a[genAI] == "" && a["gen_ai.tool.name"] != "" && a["gen_ai.tool.call.id"] != "":
		run.Name = cmp.Or(a["gen_ai.tool.name"], strings.TrimPrefix(raw.GetName(), "execute_tool "))
		args, _ = a.first("gen_ai.tool.call.arguments", "tool_arguments")
		run.Result, run.HasResult = a.first("gen_ai.tool.call.result", "tool_response")
	case a["ai.toolCall.name"] != "":
		run.Name = a["ai.toolCall.name"]
		args, _ = a.first("ai.toolCall.args", "ai.toolCall.input")
		run.Result, run.HasResult = a.first("ai.toolCall.result", "ai.toolCall.output")
	case strings.EqualFold(a[openInference], "TOOL"):
		run.Name, args = cmp.Or(a["tool.name"], raw.GetName()), a["input.value"]
		run.Result, run.HasResult = a.first("output.value")
		run.HasResult = run.HasResult && run.Result != "__REDACTED__"
	default:
		return nil
	}
	run.CallID = cmp.Or(a["gen_ai.tool.call.id"], a["ai.toolCall.id"], a["tool.id"], a["tool_call.id"], run.CallID)
	run.Args = object(args)
	unwrapResult(run)
	readOutcome(run, raw, a)
	return run
}

// unwrapInput finds the named arguments in what OpenLLMetry keeps of a LangChain callback, or of a decorated function's call.
func unwrapInput(text string) (args, callID string) {
	if object(text) == nil {
		return "", ""
	}
	input := gjson.Parse(text)
	switch positional := input.Get("args"); {
	case input.Get("input_str").Exists():
		return input.Get("inputs").Raw, input.Get("kwargs.tool_call_id").Str
	case positional.IsArray() && len(positional.Array()) == 0:
		return input.Get("kwargs").Raw, ""
	}
	return "", ""
}

// unwrapResult takes the text out of a JSON string, or out of a LangChain ToolMessage.
func unwrapResult(run *trace.ToolRun) {
	if strings.HasPrefix(run.Result, `"`) && gjson.Valid(run.Result) {
		run.Result = gjson.Parse(run.Result).Str
		return
	}
	if !jsontext.IsDocument(run.Result) {
		return
	}
	for _, path := range []string{"@this", "data", "kwargs", "output.kwargs"} {
		if message := gjson.Get(run.Result, path); message.Get("tool_call_id").Exists() && message.Get("content").Exists() {
			run.Result, run.IsError = message.Get("content").String(), message.Get("status").Str == "error"
			run.CallID = cmp.Or(run.CallID, message.Get("tool_call_id").Str)
			return
		}
	}
}

// readOutcome finds errors, and the spans that pydantic-ai emits for calls that never reached the tool.
func readOutcome(run *trace.ToolRun, raw *tracepb.Span, a attributes) {
	var exception attributes
	if at := slices.IndexFunc(raw.GetEvents(), func(e *tracepb.Span_Event) bool { return e.GetName() == "exception" }); at >= 0 {
		exception = attributesOf(raw.GetEvents()[at].GetAttributes())
	}
	if raw.GetStatus().GetCode() == tracepb.Status_STATUS_CODE_ERROR || a["error.type"] != "" {
		run.IsError = true
		if message := cmp.Or(exception["exception.message"], raw.GetStatus().GetMessage()); !run.HasResult && message != "" {
			run.Result, run.HasResult = message, true
		}
	}
	deferral := a["pydantic_ai.tool.deferral.name"]
	if name, ok := strings.CutPrefix(exception["exception.type"], "pydantic_ai.exceptions."); ok && deferral == "" {
		deferral = name
	}
	switch {
	case deferral == "CallDeferred":
		run.Outcome = trace.HandedOver
	case deferral == "ApprovalRequired", a["pydantic_ai.tool.failure_stage"] == "validation",
		strings.Contains(exception["exception.stacktrace"], ", in before_tool_execute\n"):
		run.Outcome = trace.Stopped
	}
}
