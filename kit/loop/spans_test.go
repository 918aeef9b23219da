package loop_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/loop"
)

func traced(r *rig) *tracetest.SpanRecorder {
	recorder := tracetest.NewSpanRecorder()
	r.TracerProvider = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))
	return recorder
}

// describe writes all that a span says, so that a comparison also shows what it leaves out.
func describe(span sdktrace.ReadOnlySpan) string {
	set := attribute.NewSet(span.Attributes()...)
	text := fmt.Sprintf("%s (%s) %s", span.Name(), span.SpanKind(), set.Encoded(attribute.DefaultEncoder()))
	if span.Status().Code == codes.Error {
		text += " failed" + span.Status().Description
	}
	return strings.ReplaceAll(text, "gen_ai.", "") + strings.Repeat(" event", len(span.Events()))
}

func wantSpans(t *testing.T, spans []sdktrace.ReadOnlySpan, want ...string) {
	t.Helper()
	var got []string
	for _, span := range spans {
		got = append(got, describe(span))
		if root := spans[len(spans)-1]; span != root && span.Parent().SpanID() != root.SpanContext().SpanID() {
			t.Errorf("%s is not a child of %s", span.Name(), root.Name())
		}
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("the spans are\n%s\nwant\n%s", got, want)
	}
}

func TestSpansShowWhatRanAndNoContent(t *testing.T) {
	first := calls(1, "inner", "high", "nope", "fail", "panic")
	first.ID, first.Model, first.Usage = "r1", "small-1", &llm.Usage{Input: 7, Output: 3}
	r := newRig(t, first, llm.Response{Message: llm.Assistant("done")})
	r.Name, r.Provider, r.Request.Model = "clerk", "openai", "small"
	var inner trace.SpanID
	r.add(loop.Tool{Name: "inner", Risk: loop.Low}, func(ctx context.Context) (string, error) {
		inner = trace.SpanContextFromContext(ctx).SpanID()
		return "ok", nil
	})
	recorder := traced(r)
	r.run(loop.EndDone)
	wantSpans(t, recorder.Ended(),
		`chat small (client) operation.name=chat,provider.name=openai,request.model=small,response.finish_reasons=["tool_calls"],response.id=r1,response.model=small-1,usage.input_tokens=7,usage.output_tokens=3`,
		`execute_tool inner (internal) operation.name=execute_tool,tool.call.id=call_1_1,tool.name=inner,tool.type=function`,
		`execute_tool fail (internal) error.type=_OTHER,operation.name=execute_tool,tool.call.id=call_1_4,tool.name=fail,tool.type=function failed`,
		`execute_tool panic (internal) error.type=panic,operation.name=execute_tool,tool.call.id=call_1_5,tool.name=panic,tool.type=function failed`,
		`chat small (client) operation.name=chat,provider.name=openai,request.model=small`,
		`invoke_agent clerk (internal) agent.name=clerk,operation.name=invoke_agent,provider.name=openai,request.model=small,offbook.loop.end=done`)
	if inner != recorder.Ended()[1].SpanContext().SpanID() {
		t.Error("the tool's context does not carry its span")
	}
}

func TestSpansOfAFailedModel(t *testing.T) {
	r := newRig(t)
	r.model.ThenFail(&llm.Error{Status: 400, Message: "you said hello"})
	recorder := traced(r)
	r.run(loop.EndError)
	wantSpans(t, recorder.Ended(),
		`chat (client) error.type=400,operation.name=chat failed`,
		`invoke_agent (internal) error.type=error,operation.name=invoke_agent,offbook.loop.end=error failed`)
}
