package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/recording"
	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/term"
)

// tape is the cassette that the repeats of a case share. It lives only while they run.
type tape struct {
	run      *suiteRun
	testCase *suite.Case

	open    sync.Once
	file    *recording.File
	openErr error

	mu        sync.Mutex
	exchanges []cassette.Exchange
	finished  int
	spoiled   bool
}

// load returns the recordings that a repeat replays.
func (t *tape) load(repeat int) ([]cassette.Exchange, error) {
	if t.run.Mode == gateway.Live {
		return nil, nil
	}
	t.open.Do(func() {
		t.file, t.openErr = recording.Open(filepath.Join(t.run.Suite.CassetteDir(), cassette.FileName(t.testCase.Name)))
	})
	if t.openErr != nil || t.run.Mode == gateway.Record {
		return nil, t.openErr
	}
	return t.file.Old.Take(repeat), nil
}

func (t *tape) advice(repeat int) string {
	command := t.run.RecordCommand(t.run.Suite.Path, t.testCase.Name, max(t.run.Repeat, t.file.Old.Repeats()))
	return t.file.Whereabouts(repeat) + "\nto record it: " + command
}

func (t *tape) unusedNote(unused []cassette.Exchange) string {
	if len(unused) == 0 {
		return ""
	}
	return t.file.UnusedNote(unused)
}

// store takes one repeat's recording. The last to finish saves them all, if all went well.
func (t *tape) store(repeat int, exchanges []cassette.Exchange, sound bool, redactor *redact.Redactor) (note string, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, exchange := range exchanges {
		exchange.Repeat = repeat
		t.exchanges = append(t.exchanges, exchange)
	}
	t.finished++
	t.spoiled = t.spoiled || !sound
	switch {
	case t.finished < t.run.Repeat:
		return "", nil
	case t.spoiled && t.file.Exists:
		return "the recording failed, so " + t.file.Path + " was left as it was", nil
	case t.spoiled:
		return "the recording failed, so no cassette was written", nil
	}
	slices.SortStableFunc(t.exchanges, func(a, b cassette.Exchange) int { return a.Repeat - b.Repeat })
	return t.file.Replace(t.run.Gateway, redactor, &cassette.Cassette{Case: redactor.Secrets(t.testCase.Name), Exchanges: t.exchanges})
}

// tidy reports the cassettes that belong to no case. A sound recording of the whole suite removes them.
func (r *suiteRun) tidy(sound bool) (notes []string) {
	const mostListed = 10
	if r.Mode == gateway.Live || len(r.selected) < len(r.Suite.Cases) {
		return nil
	}
	var removed, kept []string
	for _, path := range r.orphans() {
		// A file that is not one of our cassettes is not ours to remove.
		if _, err := cassette.Load(path); err == nil && sound && r.Mode == gateway.Record && os.Remove(path) == nil {
			removed = append(removed, path)
		} else {
			kept = append(kept, path)
		}
	}
	list := func(paths []string) string {
		if len(paths) > mostListed {
			paths = append(paths[:mostListed], "…")
		}
		return term.Indent("  ", strings.Join(paths, "\n"))
	}
	if len(removed) > 0 {
		notes = append(notes, fmt.Sprintf("removed %s of no case:\n%s", term.Count(len(removed), "unused cassette"), list(removed)))
	}
	if len(kept) > 0 {
		notes = append(notes, fmt.Sprintf("%s of no case in %s; recording the whole suite again drops such files:\n%s",
			term.Count(len(kept), "unused cassette"), r.Suite.Path, list(kept)))
	}
	return notes
}

func (r *suiteRun) orphans() []string {
	dir, err := os.Open(r.Suite.CassetteDir())
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0) // What could be listed is all that can be reported.
	owned := make(map[string]bool, len(r.Suite.Cases))
	for i := range r.Suite.Cases {
		owned[cassette.FileName(r.Suite.Cases[i].Name)] = !r.Suite.Cases[i].Given()
	}
	var paths []string
	for _, name := range names {
		// Lower case, because on some file systems a case's cassette may be listed in another.
		if strings.HasSuffix(name, ".json") && !owned[strings.ToLower(name)] {
			paths = append(paths, filepath.Join(r.Suite.CassetteDir(), name))
		}
	}
	slices.Sort(paths)
	return paths
}
