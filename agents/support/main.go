// Support is a broadband support agent that stays safe whatever its model does.
// docs/support-agent.md is its manual.
//
//	go run ./agents/support --model anthropic/claude-haiku-4-5
//
// Read it from the outside in. Under internal/, api turns a bearer token (auth) into a customer;
// chat takes the turn; guard holds the rules; backend calls the MCP servers (servers) for that
// customer; and fake fills the ports (broadband) that they stand on.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
	"github.com/offbook-dev/offbook/agents/support/internal/fake"
	"github.com/offbook-dev/offbook/agents/support/internal/servers"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "support:", err)
		os.Exit(1)
	}
}

type options struct {
	model, listen, traceFile, stateDir string
	pinnedDay                          broadband.Date
	serverURLs                         map[string]*string
	quiet, skipReplyGuard              bool
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	o := options{serverURLs: map[string]*string{}}
	root := &cobra.Command{
		Use: "support", Short: "Serve a broadband support agent and its chat page",
		Args: cobra.NoArgs, SilenceUsage: true, SilenceErrors: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		RunE:              func(*cobra.Command, []string) error { return o.serve(ctx, stdout, stderr) },
	}
	flags := root.Flags()
	flags.StringVar(&o.model, "model", os.Getenv("SUPPORT_MODEL"), "the model, as `PROVIDER/NAME`; also $SUPPORT_MODEL")
	flags.StringVar(&o.listen, "listen", "127.0.0.1:0", "a loopback `address`; port 0 picks a free one")
	flags.StringVar(&o.traceFile, "trace", "", "append each turn's OpenTelemetry spans to this `file`, as JSON lines")
	flags.BoolVar(&o.quiet, "quiet", false, "print no address and no log, but only an error that ends the program")
	flags.BoolVar(&o.skipReplyGuard, "unsafe-skip-reply-guard", false, "show the model's replies unchecked, and marked so, to see what the guard stops")
	for _, tool := range servers.Tools {
		o.serverURLs[tool.Server] = flags.String(tool.Server, "", "the `URL` of the "+tool.Server+" MCP server, in place of the built-in one")
	}
	shared := root.PersistentFlags()
	shared.Func("today", "pin the business `date`, as YYYY-MM-DD", func(text string) error { return o.pinnedDay.UnmarshalText([]byte(text)) })
	shared.StringVar(&o.stateDir, "state", os.Getenv("OFFBOOK_SCRATCH"), "keep changes in this `folder`, to share them between processes; also $OFFBOOK_SCRATCH")

	root.AddCommand(&cobra.Command{
		Use: "mcp knowledge|account|catalog|actions", Short: "Run one MCP server on stdio",
		RunE: func(_ *cobra.Command, names []string) error { return o.serveStdio(ctx, strings.Join(names, " ")) },
	})
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	return root.Execute()
}

func (o *options) today() broadband.Date {
	if o.pinnedDay != "" {
		return o.pinnedDay
	}
	return broadband.DateOf(time.Now())
}

// builtIn returns the four servers, on one seeded company.
func (o *options) builtIn() (map[string]*mcp.Server, error) {
	if o.stateDir != "" {
		if err := os.MkdirAll(o.stateDir, 0o700); err != nil {
			return nil, fmt.Errorf("--state must be a folder: %w", err)
		}
	}
	company := fake.New(o.today, o.stateDir)
	return map[string]*mcp.Server{
		"knowledge": servers.Knowledge(company),
		"account":   servers.Account(company),
		"catalog":   servers.Catalog(company),
		"actions":   servers.Actions(company),
	}, nil
}

func (o *options) serveStdio(ctx context.Context, name string) error {
	all, err := o.builtIn()
	if err != nil {
		return err
	}
	if all[name] == nil {
		return fmt.Errorf("there is no server %q; name one of %s", name, strings.Join(slices.Sorted(maps.Keys(all)), ", "))
	}
	if err := all[name].Run(ctx, &mcp.StdioTransport{}); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}
