package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/osv"
)

type updateFlags struct {
	dir, url   string
	ecosystems []string
}

func dbCommand() *cobra.Command {
	var f updateFlags
	update := &cobra.Command{
		Use:   "update",
		Short: "Fetch OSV's advisories; a download that is not sound leaves the old ones in place",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return f.update(command.Context()) },
	}
	flags := update.Flags()
	flags.StringVar(&f.dir, "db", "", "keep them in `DIR` (default a folder in your cache)")
	flags.StringVar(&f.url, "url", cmp.Or(os.Getenv("VULNTRIAGE_OSV_URL"), osv.DefaultURL), "fetch ECOSYSTEM/all.zip from under this `URL`")
	flags.StringSliceVar(&f.ecosystems, "ecosystem", nil, "fetch only this one, or several: npm, PyPI or Go")
	command := &cobra.Command{
		Use:   "db",
		Short: "Keep the advisories up to date",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return errors.New("db needs a command: `vulntriage db update`") },
	}
	command.AddCommand(update)
	return command
}

func (f *updateFlags) update(ctx context.Context) (err error) {
	isNamed := func(e finding.Ecosystem, name string) bool { return strings.EqualFold(string(e), name) }
	for _, name := range f.ecosystems {
		if !slices.ContainsFunc(finding.Ecosystems, func(e finding.Ecosystem) bool { return isNamed(e, name) }) {
			return fmt.Errorf("--ecosystem must be npm, PyPI or Go, not %q", name)
		}
	}
	wanted := slices.DeleteFunc(slices.Clone(finding.Ecosystems), func(e finding.Ecosystem) bool {
		return len(f.ecosystems) > 0 && !slices.ContainsFunc(f.ecosystems, func(name string) bool { return isNamed(e, name) })
	})
	if f.dir == "" {
		if f.dir, err = osv.DefaultDir(); err != nil {
			return err
		}
	}
	if err := osv.Update(ctx, f.dir, f.url, wanted, showProgress()); err != nil {
		return err
	}
	say("the advisories are in " + f.dir)
	return nil
}

// showProgress rewrites one line on a terminal, and elsewhere adds one now and then.
func showProgress() func(osv.Progress) {
	start, end, pause := "", "\n", 5*time.Second
	if term.IsTerminal(int(os.Stderr.Fd())) {
		start, end, pause = "\r\x1b[K", "", 100*time.Millisecond
	}
	var mu sync.Mutex
	var last time.Time
	return func(p osv.Progress) {
		mu.Lock()
		defer mu.Unlock()
		line := fmt.Sprintf("%s%s: %.1f MB", start, p.Ecosystem, float64(p.Bytes)/1e6)
		switch {
		case p.Done:
			fmt.Fprintf(os.Stderr, "%s, %d advisories\n", line, p.Records)
		case time.Since(last) < pause:
		case p.Total > 0:
			last = time.Now()
			fmt.Fprintf(os.Stderr, "%s of %.1f%s", line, float64(p.Total)/1e6, end)
		default:
			last = time.Now()
			fmt.Fprint(os.Stderr, line+end)
		}
	}
}
