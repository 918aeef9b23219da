package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/offbook-dev/offbook/agents/support/internal/api"
	"github.com/offbook-dev/offbook/agents/support/internal/auth"
	"github.com/offbook-dev/offbook/agents/support/internal/backend"
	"github.com/offbook-dev/offbook/agents/support/internal/chat"
	"github.com/offbook-dev/offbook/agents/support/internal/fake"
	"github.com/offbook-dev/offbook/agents/support/internal/web"
	"github.com/offbook-dev/offbook/kit/llm/provider"
)

const noModel = `no model is set; choose one of these, from the top of the checkout

  A hosted model (also openai/, openai-responses/ and gemini/, each with its SDK's variable):
    ANTHROPIC_API_KEY=... go run ./agents/support --model anthropic/claude-haiku-4-5

  A local server, such as llama.cpp or Ollama:
    OPENAI_BASE_URL=http://127.0.0.1:8080/v1 go run ./agents/support --model openai/NAME

  No model: a script stands in for one, and the top of demo.yaml says what to type:
    go run ./cmd/offbook exec --script agents/support/demo.yaml -- go run ./agents/support --model openai/scripted --today 2026-03-10`

func (o *options) serve(ctx context.Context, stdout, stderr io.Writer) error {
	if o.model == "" {
		return errors.New(noModel)
	}
	if !api.IsLoopback(o.listen) {
		return fmt.Errorf("--listen %s is not a loopback address, and the fixture passwords are public; use one such as 127.0.0.1:8000", o.listen)
	}
	if o.quiet {
		stdout, stderr = io.Discard, io.Discard
	}
	model, err := provider.New(o.model, nil)
	if err != nil {
		return err
	}
	signIn, err := newSignIn()
	if err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(stderr, nil))
	tools, err := o.newBackend(log)
	if err != nil {
		return err
	}
	defer tools.Close()
	tracing, closeTrace, err := newTracing(o.traceFile)
	if err != nil {
		return err
	}
	defer closeTrace()

	providerName, modelName, _ := strings.Cut(o.model, "/")
	agent := chat.New(chat.Config{
		Model: model, Provider: providerName, ModelName: modelName, Backend: tools,
		Now: time.Now, Today: o.today, NewID: rand.Text, Tracing: tracing, Log: log,
		UnsafeSkipReplyGuard: o.skipReplyGuard,
	})
	listener, err := net.Listen("tcp", o.listen)
	if err != nil {
		return err
	}
	fmt.Fprintf(stdout, "http://%s\n", listener.Addr())
	fmt.Fprintln(stderr, "Open that address, and sign in as sarah, daniel or priya. Sarah's password is sarah-demo, and so on.")
	if o.skipReplyGuard {
		fmt.Fprintln(stderr, "UNSAFE: THE REPLY GUARD IS OFF. Customers will be shown whatever the model says.")
	}
	return serveUntilDone(ctx, listener, api.Handler(signIn, agent, web.Handler()))
}

// newSignIn makes up a key unless it is given one, so by default a restart signs everyone out.
func newSignIn() (*auth.Service, error) {
	logins, err := fake.Logins()
	if err != nil {
		return nil, err
	}
	service, err := auth.New([]byte(cmp.Or(os.Getenv("SUPPORT_SIGNING_KEY"), rand.Text()+rand.Text())), logins, time.Now)
	if err != nil {
		return nil, fmt.Errorf("SUPPORT_SIGNING_KEY: %w; unset it to have one made", err)
	}
	return service, nil
}

func (o *options) newBackend(log *slog.Logger) (*backend.Backend, error) {
	builtIn, err := o.builtIn()
	if err != nil {
		return nil, err
	}
	dials := map[string]backend.Dial{}
	for name, server := range builtIn {
		address := *o.serverURLs[name]
		if address == "" {
			dials[name] = backend.InProcess(server)
			continue
		}
		if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, fmt.Errorf("--%s must be the URL of a streamable HTTP server, such as http://127.0.0.1:9000/mcp", name)
		}
		dials[name] = backend.Remote(address)
	}
	return backend.New(dials, time.Now, log), nil
}

func newTracing(path string) (tracing *sdktrace.TracerProvider, closeFile func(), err error) {
	if path == "" {
		return sdktrace.NewTracerProvider(), func() {}, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, nil, fmt.Errorf("--trace: %w", err)
	}
	exporter, err := stdouttrace.New(stdouttrace.WithWriter(file))
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	// Each span is written as it ends, so there is nothing to flush.
	return sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter)), func() { file.Close() }, nil
}

func serveUntilDone(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: 16 << 10,
		ReadTimeout: 10 * time.Second, WriteTimeout: 3 * time.Minute, IdleTimeout: time.Minute,
		// Stopping cancels the turns under way, but for one that is making a confirmed change.
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
		defer cancel()
		return server.Shutdown(grace)
	}
}
