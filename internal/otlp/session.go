package otlp

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/offbook-dev/offbook/internal/trace"
)

const (
	mostSpans = 100_000
	mostBytes = 256 << 20

	longWait = 2 * time.Second
	// shortWait is for a process that has no span by which to tell that the rest have come.
	shortWait = 200 * time.Millisecond
	// overtaking allows for an exporter that sends each span by itself, so that a root may come before a tool's span.
	overtaking = 20 * time.Millisecond
)

// Session gathers the spans of one case. Its zero value is ready.
type Session struct {
	mu    sync.Mutex
	from  *Receiver
	spans []*span
	byID  map[spanID]*span
	bytes int
	lost  string
	// changed is closed by the next update. It is nil if nobody waits.
	changed chan struct{}
}

func (s *Session) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

func (s *Session) add(spans []*span, lost string) {
	s.update(func() {
		s.lost = cmp.Or(s.lost, lost)
		if s.byID == nil {
			s.byID = map[spanID]*span{}
		}
		for _, one := range spans {
			if earlier := s.byID[one.id]; earlier != nil && one.id.span != "" && one.repeats(earlier) {
				continue
			}
			if one.run != nil {
				s.bytes += len(one.run.Args) + len(one.run.Result)
			}
			if len(s.spans) == mostSpans || s.bytes > mostBytes {
				s.lost = fmt.Sprintf("the agent exported more than %d spans or %d MiB in one case; trace less", mostSpans, mostBytes>>20)
				return
			}
			s.spans, s.byID[one.id] = append(s.spans, one), one
		}
	})
}

// repeats tells a span that was sent again from another with the same id, as spans that are made by hand may have.
func (s *span) repeats(earlier *span) bool {
	return s.Start.Equal(earlier.Start) && reflect.DeepEqual(s.run, earlier.run)
}

// Collect returns the case's spans once they are whole, or the process has gone, or waiting has come to nothing.
// A process that has never traced a tool is waited for only once, and only if a check has needed its spans.
func (s *Session) Collect(ctx context.Context, seen *trace.Witnessed, needed func() bool) *trace.Export {
	began, needed := time.Now(), sync.OnceValue(needed)
	var wholeAt time.Time
	for {
		s.mu.Lock()
		export, from, changed := s.export(), s.from, make(chan struct{})
		s.changed = changed
		s.mu.Unlock()
		whole := seen.Whole(export)
		if from == nil || export.Lost != "" || whole && len(export.Runs) >= seen.Requests() {
			return export
		}
		patience := from.patience(seen.UsesTools(), needed)
		deadline := began.Add(patience)
		if whole && patience > 0 {
			wholeAt = cmp.Or(wholeAt, time.Now())
			deadline = wholeAt.Add(overtaking)
		}
		if time.Since(began) > 2*longWait || !wait(ctx, changed, time.Until(deadline)) {
			if patience > 0 && !whole {
				from.giveUp()
			}
			return export
		}
	}
}

// wait reports whether there was a change, before the call or in time.
func wait(ctx context.Context, changed <-chan struct{}, limit time.Duration) bool {
	if limit > 0 {
		select {
		case <-changed:
		case <-ctx.Done():
		case <-time.After(limit):
		}
	}
	select {
	case <-changed:
		return true
	default:
		return false
	}
}

func (s *Session) export() *trace.Export {
	export := &trace.Export{Lost: s.lost, Spans: len(s.spans)}
	closed := map[string]bool{}
	for _, one := range s.spans {
		closed[one.id.trace] = closed[one.id.trace] || one.root || one.agent
		export.Denied = append(export.Denied, one.denied...)
		if one.End.After(export.Latest) {
			export.Latest = one.End
		}
		if one.closes() && one.End.After(export.Closed) {
			export.Closed = one.End
		}
		if one.run != nil && !s.repeatsAncestor(one) {
			export.Runs = append(export.Runs, *one.run)
		} else if one.agent {
			export.Agents = append(export.Agents, one.Interval)
		}
	}
	if slices.ContainsFunc(s.spans, func(one *span) bool { return one.ai && !closed[one.id.trace] }) {
		export.Closed = time.Time{}
	}
	slices.SortFunc(export.Runs, func(a, b trace.ToolRun) int {
		return cmp.Or(a.Start.Compare(b.Start), strings.Compare(a.CallID, b.CallID), strings.Compare(a.Name, b.Name),
			slices.Compare(a.Args, b.Args), strings.Compare(a.Result, b.Result))
	})
	return export
}

// repeatsAncestor reports whether a tool span lies within another of the same call, as when two libraries trace it.
func (s *Session) repeatsAncestor(inner *span) bool {
	const farthest = 4
	outer := inner
	for range farthest {
		if outer = s.byID[outer.parent]; outer == nil || outer == inner || outer.agent || outer.id.span == "" {
			return false
		}
		if a, b := outer.run, inner.run; a != nil && a.Name == b.Name {
			return a.CallID != "" && (b.CallID == "" || b.CallID == a.CallID) || a.CallID == "" && slices.Equal(a.Args, b.Args)
		}
	}
	return false
}
