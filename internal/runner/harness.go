package runner

import (
	"context"
	"errors"
	"strings"

	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/kit/llm"
)

// ask makes a model call of the harness's own, which no script answers and no budget counts.
func (e *episode) ask(ctx context.Context, model string, request llm.Request) (*llm.Response, error) {
	ctx, done := e.beginCall(ctx, model)
	defer done()
	provider, name, _ := strings.Cut(model, "/")
	request.Model = name
	return e.suite.Call(ctx, e.side, provider, request)
}

// embed is ask for embeddings.
func (e *episode) embed(ctx context.Context, model string, texts []string) ([][]float32, error) {
	ctx, done := e.beginCall(ctx, model)
	defer done()
	provider, name, _ := strings.Cut(model, "/")
	return e.suite.Embed(ctx, e.side, provider, name, texts)
}

// beginCall opens the side session if need be, and starts the call's time.
func (e *episode) beginCall(ctx context.Context, model string) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	if e.side == nil {
		e.side = e.suite.Gateway.NewSession(context.WithoutCancel(ctx), gateway.Options{
			Redactor: e.redactor, Recorded: e.recorded.harness, Advice: e.advice, Varying: &e.varying,
		})
	}
	side := e.side
	timer := startClock(max(liveTimeout, e.suite.Timeout), func() { cancel(errors.New("the call to " + model + " timed out")) })
	stop := context.AfterFunc(ctx, func() {
		if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
			side.Cancel(cause)
		}
	})
	return ctx, func() {
		stop()
		timer.timer.Stop()
		cancel(nil)
	}
}
