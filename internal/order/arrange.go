package order

import (
	"cmp"
	"slices"
	"time"
)

// lag is how late a hang-up may be noticed.
const lag = 50 * time.Millisecond

// Arrange marks the forwarded calls, and gives calls that overlapped an order that does not depend on which came first.
// Others stay as they came: an agent that now refunds before it verifies must not be shown doing the reverse.
func (t *Timeline) Arrange() {
	t.mu.Lock()
	defer t.mu.Unlock()
	slices.SortFunc(t.calls, func(a, b *Call) int { return a.tick - b.tick })
	var kept, live, replayed []*Call
	for _, c := range t.calls {
		switch c.place = c.tick; {
		case c.cue != nil:
			c.marks, replayed = c.cue.Marks, append(replayed, c)
		case c.origin == nil:
		case c.origin.Kept:
			kept = append(kept, c)
		default:
			live = append(live, c)
		}
	}
	for _, calls := range [...][]*Call{kept, live} {
		if len(calls) == 0 {
			continue
		}
		mark(calls, t.events)
		keys := map[*Call]string{}
		for _, c := range calls {
			if c.marks.Overlapped() {
				keys[c] = c.origin.Key()
			}
		}
		sortOverlapping(calls, func(a, b *Call) int { return cmp.Compare(keys[a], keys[b]) })
	}
	sortOverlapping(replayed, func(a, b *Call) int { return a.cue.index - b.cue.index })
}

// sortOverlapping lets a call pass only those that it overlapped, and hands the calls' ticks out again.
func sortOverlapping(calls []*Call, tie func(a, b *Call) int) {
	places := make([]int, len(calls))
	for i, c := range calls {
		places[i] = c.place
	}
	Sort(calls, func(*Call) bool { return true }, func(a, b *Call) bool {
		return overlap(a, b) && cmp.Or(a.marks.began-b.marks.began, int(a.wire-b.wire), tie(a, b)) > 0
	})
	for i, c := range calls {
		c.place = places[i]
	}
}

// Sort moves each of the chosen items ahead of the chosen ones before it, for as long as it passes them. The rest keep their places.
func Sort[T any](items []T, chosen func(T) bool, passes func(earlier, later T) bool) {
	var slots []int
	for i, item := range items {
		if !chosen(item) {
			continue
		}
		slots = append(slots, i)
		for n := len(slots) - 1; n > 0 && passes(items[slots[n-1]], item); n-- {
			items[slots[n-1]], items[slots[n]] = item, items[slots[n-1]]
		}
	}
}

// Compare orders calls as the latest Arrange did.
func Compare(a, b *Call) int {
	first, _ := a.Arranged()
	second, _ := b.Arranged()
	return first - second
}

func overlap(a, b *Call) bool {
	switch {
	case a.turn != b.turn:
		return false
	case a.cue != nil && a.wire == b.wire && a.cue.group == b.cue.group:
		return true
	default:
		return a.marks.began < b.marks.ended && b.marks.began < a.marks.ended
	}
}

// course holds the indexes of a call's events. part is -1 if its reply need not be split.
type course struct{ begin, part, end int }

// mark numbers the moments of the calls that overlapped. Calls that began with no reply between them share one.
func mark(calls []*Call, events []event) {
	events = hangUpsFirst(events)
	courses := coursesOf(calls, events)
	moment, open := 0, 0
	// latest is the call that began at the current moment, if a further one may share that.
	var latest *Call
	for i, e := range events {
		c := e.call
		switch course, counts := courses[c]; {
		case !counts:
		case i == course.begin:
			if latest == nil || latest.turn != c.turn {
				moment++
			}
			c.marks.began, latest, open = moment, c, open+1
		case i == course.part:
			moment++
			c.marks.part = moment
		case i == course.end:
			moment, open = moment+1, open-1
			c.marks.ended = moment
			if alone := open == 0 && !overlapsAny(c, events, courses); alone {
				moment = c.marks.began - 1
				c.marks.began, c.marks.part, c.marks.ended = 0, 0, 0
			}
			latest = nil
		}
		if e.kind == replies {
			latest = nil
		}
	}
}

// overlapsAny is for a call that ended with no other open: one that overlapped it has ended within it.
func overlapsAny(c *Call, events []event, courses map[*Call]*course) bool {
	for i := courses[c].begin; i < courses[c].end; i++ {
		if other := courses[events[i].call]; other != nil && other.end == i {
			return true
		}
	}
	return false
}

// hangUpsFirst puts a hang-up before the calls that began just ahead of it, since an agent gives up first and then tries elsewhere.
func hangUpsFirst(events []event) []event {
	events = slices.Clone(events)
	for i, e := range events {
		for ; e.kind == hangsUp && i > 0; i-- {
			if before := events[i-1]; before.kind != begins || before.call == e.call || e.at.Sub(before.at) > lag {
				break
			}
			events[i-1], events[i] = e, events[i-1]
		}
	}
	return events
}

// coursesOf also sets the marks that are not moments.
func coursesOf(calls []*Call, events []event) map[*Call]*course {
	courses := make(map[*Call]*course, len(calls))
	for _, c := range calls {
		courses[c], c.marks = &course{part: -1, end: -1}, Marks{Cancelled: c.origin.Cancelled}
	}
	for i, e := range events {
		switch course := courses[e.call]; {
		case course == nil:
		case e.kind == begins:
			course.begin = i
		case e.kind == replies, e.call.marks.Cancelled, course.end < 0:
			course.end = i
		}
	}
	for _, c := range calls {
		c.follow(events, courses)
	}
	return courses
}

// follow finds how much of the reply the agent had when it last did something during the call,
// as that may be what made it act: it takes the stream that starts first, or runs a tool before the stream ends.
func (c *Call) follow(events []event, courses map[*Call]*course) {
	own, m := courses[c], &c.marks
	first, lines, quietSince := -1, 0, events[own.begin].at
	for i := own.begin + 1; i <= own.end; i++ {
		e, other := events[i], courses[events[i].call]
		if e.is(c, replies) {
			if lines = e.lines; first < 0 {
				first = i
			}
		}
		if other == nil || i != other.begin && i != other.end {
			continue
		}
		if acted := e.kind == begins || e.call.marks.Cancelled; acted {
			m.waited = max(m.waited, e.at.Sub(quietSince).Truncate(time.Second))
			if first >= 0 {
				own.part, m.Split, m.Lines = first, true, lines
			}
		}
		quietSince = e.at
	}
	if m.Cancelled { // A timer of the agent's may be what ended it.
		m.waited = events[own.end].at.Sub(events[own.begin].at).Truncate(time.Second) + time.Second
	}
}
