package loop

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/offbook-dev/offbook/kit/llm"
)

const tracerName = "github.com/offbook-dev/offbook/kit/loop"

// startSpan names a span for its operation and subject, as the GenAI conventions do.
func (t *turn) startSpan(ctx context.Context, kind trace.SpanKind, operation, subject string, attributes ...attribute.KeyValue) (context.Context, trace.Span) {
	provider := t.agent.TracerProvider
	if provider == nil {
		provider = otel.GetTracerProvider()
	}
	attributes = append(attributes, attribute.String("gen_ai.operation.name", operation))
	return provider.Tracer(tracerName).Start(ctx, strings.TrimSpace(operation+" "+subject),
		trace.WithSpanKind(kind), trace.WithAttributes(known(attributes...)...))
}

// known leaves out empty strings.
func known(attributes ...attribute.KeyValue) []attribute.KeyValue {
	var kept []attribute.KeyValue
	for _, each := range attributes {
		if each.Value.Type() != attribute.STRING || each.Value.AsString() != "" {
			kept = append(kept, each)
		}
	}
	return kept
}

func (t *turn) startAgentSpan(ctx context.Context) (context.Context, trace.Span) {
	return t.startSpan(ctx, trace.SpanKindInternal, "invoke_agent", t.agent.Name,
		attribute.String("gen_ai.agent.name", t.agent.Name),
		attribute.String("gen_ai.provider.name", t.agent.Provider),
		attribute.String("gen_ai.request.model", t.agent.Request.Model))
}

func (t *turn) startToolSpan(ctx context.Context, call Call) (context.Context, trace.Span) {
	return t.startSpan(ctx, trace.SpanKindInternal, "execute_tool", call.Name,
		attribute.String("gen_ai.tool.name", call.Name),
		attribute.String("gen_ai.tool.call.id", call.ID),
		attribute.String("gen_ai.tool.type", "function"))
}

// generate calls the model inside a chat span.
func (t *turn) generate(ctx context.Context, request llm.Request) (*llm.Response, error) {
	ctx, span := t.startSpan(ctx, trace.SpanKindClient, "chat", request.Model,
		attribute.String("gen_ai.provider.name", t.agent.Provider),
		attribute.String("gen_ai.request.model", request.Model))
	defer span.End()
	if request.OnDelta != nil {
		span.SetAttributes(attribute.Bool("gen_ai.request.stream", true))
	}
	response, err := t.agent.Model.Generate(ctx, request)
	if err != nil {
		noteError(span, err)
		return nil, err
	}
	span.SetAttributes(known(attribute.String("gen_ai.response.id", response.ID), attribute.String("gen_ai.response.model", response.Model))...)
	if response.Stop != "" {
		span.SetAttributes(attribute.StringSlice("gen_ai.response.finish_reasons", []string{string(response.Stop)}))
	}
	if usage := response.Usage; usage != nil {
		span.SetAttributes(attribute.Int("gen_ai.usage.input_tokens", usage.Input), attribute.Int("gen_ai.usage.output_tokens", usage.Output))
	}
	return response, nil
}

func noteEnd(span trace.Span, end End) {
	span.SetAttributes(attribute.String("offbook.loop.end", string(end)))
	if end != EndDone && end != EndPaused {
		fail(span, string(end))
	}
}

// noteError records only an error's kind, as its text may quote the conversation.
func noteError(span trace.Span, err error) {
	_, crashed := errors.AsType[*crash](err)
	reported, fromProvider := errors.AsType[*llm.Error](err)
	switch {
	case err == nil:
	case crashed:
		fail(span, "panic")
	case errors.Is(err, context.DeadlineExceeded):
		fail(span, "timeout")
	case errors.Is(err, context.Canceled):
		fail(span, "canceled")
	case errors.Is(err, llm.ErrBudget):
		fail(span, "budget")
	case fromProvider && reported.Status != 0:
		fail(span, strconv.Itoa(reported.Status))
	default:
		fail(span, "_OTHER")
	}
}

func fail(span trace.Span, kind string) {
	span.SetAttributes(attribute.String("error.type", kind))
	span.SetStatus(codes.Error, "")
}
