package bless

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/metric"
	"github.com/offbook-dev/offbook/internal/run"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/trace"
)

// trial gathers the evidence that one run gives on one locked split.
type trial struct {
	Evidence
	runPath string
	runMode gateway.Mode
	stamp   run.LockedSplit
	suite   *suite.Suite
	// tallies are in the suite's order, and byName finds them as the run names them.
	tallies []tally
	byName  map[string]*tally
	judges  map[string][]string
	notes   []string
}

// tally is what the run says of one case.
type tally struct {
	*suite.Case
	storedName string
	repeats    int
	failed     []string
}

func newTrial(o *run.Outcomes, digest string, stamp run.LockedSplit, s *suite.Suite) *trial {
	t := &trial{
		Evidence: Evidence{
			Name: s.Name + "/" + stamp.Split, SHA256: stamp.SHA256, Cases: len(s.Cases), Run: digest, Repeat: o.Repeat,
			Modes: []string{}, Models: []string{}, Canaries: []canary{},
		},
		runPath: o.Path, runMode: o.Mode, stamp: stamp, suite: s,
		tallies: make([]tally, len(s.Cases)), byName: map[string]*tally{}, judges: map[string][]string{},
	}
	redactor := gateway.NewRedactor(nil, os.Environ())
	for i := range s.Cases {
		t.tallies[i] = tally{Case: &s.Cases[i], storedName: redactor.Secrets(s.Cases[i].Name)}
		t.byName[t.tallies[i].storedName] = &t.tallies[i]
	}
	return t
}

func (t *trial) add(result *run.Case) error {
	c := t.byName[result.Name]
	if c == nil {
		return refuse(t.runPath, "the case %q is not in %s; run the split again", result.Name, t.Name)
	}
	var failed []string
	judged := len(result.Checks) > 0
	for _, one := range result.Checks {
		if one.Status == check.Failed {
			failed = append(failed, one.Check)
		} else if one.Status != check.Passed {
			judged = false
		}
	}
	if c.repeats++; result.Repeat != c.repeats || !judged || c.Expect.Fail != (len(failed) > 0) {
		return refuse(t.runPath, "the result of %q does not follow from its checks, or is out of place; run the split again", result.Name)
	}
	c.failed = union(c.failed, failed...)
	for _, ruling := range result.Judges {
		t.judges[strings.TrimPrefix(ruling.ID, "sha256:")] = union(ruling.Models)
	}
	t.noteModes(c.Case, result)
	return nil
}

// noteModes goes by the case and its trace as well as by --mode, since a script stands in for the model in every mode.
func (t *trial) noteModes(c *suite.Case, result *run.Case) {
	sources := union(spanTexts(result.Trace, "source"), spanTexts(result.HarnessTrace, "source")...)
	saw := func(source trace.Source) {
		if slices.Contains(sources, string(source)) {
			t.Modes = union(t.Modes, string(source))
		}
	}
	saw(trace.Replayed)
	if c.Expect.Fail {
		return // A canary is planted, so it is scripted or given on purpose.
	}
	saw(trace.Canned)
	switch {
	case c.Given():
		t.Modes = union(t.Modes, string(trace.Given))
	case c.Script != nil || c.Probe != nil:
		t.Modes = union(t.Modes, string(trace.Scripted))
	case t.runMode == gateway.Live || t.runMode == gateway.Record:
		t.Modes = union(t.Modes, string(trace.Live))
	default:
		t.Modes = union(t.Modes, string(trace.Replayed))
	}
	for _, span := range gjson.GetBytes(result.Trace, "spans").Array() {
		if source := trace.Source(span.Get("source").Str); source == trace.Live || source == trace.Replayed {
			t.Models = union(t.Models, span.Get("model").Str)
		}
	}
}

func spanTexts(stored []byte, key string) (texts []string) {
	for _, value := range gjson.GetBytes(stored, "spans.#."+key).Array() {
		texts = append(texts, value.Str)
	}
	return texts
}

// checkComplete requires every repeat of every case, and lists the canaries.
func (t *trial) checkComplete() error {
	for _, c := range t.tallies {
		if c.repeats != t.Repeat {
			return refuse(t.runPath, "the run is partial: it has %d of %d results of the case %q (%s); run the whole split", c.repeats, t.Repeat, c.Name, c.Pos)
		}
		if c.Expect.Fail {
			t.Canaries = append(t.Canaries, canary{c.storedName, c.failed})
		}
	}
	if len(t.Canaries) == t.Cases {
		return refuse(t.suite.Path, "every case of %s is a canary, so nothing shows that the agent works", t.Name)
	}
	return nil
}

// score takes each value from the run, and its bounds from the suite.
func (t *trial) score(o *run.Outcomes, results []metric.Result) error {
	var cases [][]metric.Trial
	for _, c := range o.Cases {
		if c.Suite == t.stamp.Suite && !t.byName[c.Name].Expect.Fail {
			cases = append(cases, c.Trials)
		}
	}
	passRate := run.PassRate
	passRate.Min = new(1.0)
	t.Metrics = []score{scoreOf(passRate.Measure(cases, false))}
	for _, m := range t.suite.Metrics {
		switch {
		case m.Min == nil && m.Max == nil:
			t.notes = append(t.notes, fmt.Sprintf("%s: %s has no min or max, so the artifact leaves it out", m.Pos, m.Name))
			continue
		case !slices.ContainsFunc(t.tallies, func(c tally) bool { return m.Scores(c.Case) }):
			t.notes = append(t.notes, fmt.Sprintf("%s: %s scores no case of %s, so the artifact leaves it out", m.Pos, m.Name, t.Name))
			continue
		}
		i := slices.IndexFunc(results, func(r metric.Result) bool { return r.Name == m.Name && r.Method == m.Method })
		if i < 0 || results[i].Value == nil || results[i].LeftOut > 0 {
			return refuse(t.runPath, "%s (%s) could not be scored on every case; `offbook test` shows why", m.Name, m.Pos)
		}
		result := metric.Result{Definition: m.Definition, Estimate: results[i].Estimate}
		if !m.Allows(*result.Value) {
			side, bound := "under its floor", m.Min
			if m.Min == nil || *result.Value > *m.Min {
				side, bound = "over its ceiling", m.Max
			}
			return refuse(t.runPath, "%s is %.4g, %s of %v (%s)", m.Name, *result.Value, side, *bound, m.Pos)
		}
		t.Metrics = append(t.Metrics, scoreOf(result))
	}
	return nil
}

func scoreOf(r metric.Result) score {
	s := score{Name: r.Name, Value: *r.Value, Floor: r.Min, Ceiling: r.Max}
	if r.Interval != nil {
		s.Low, s.High = &r.Low, &r.High
	}
	return s
}
