// Package calibrate holds a judge's verdicts against the labels that someone gave the same answers.
package calibrate

import (
	"cmp"
	"slices"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/judge"
	"github.com/offbook-dev/offbook/internal/run"
	"github.com/offbook-dev/offbook/internal/stats"
)

// Report is the document that --json prints.
type Report struct {
	// Models is empty if no case has a judge, and it is the checks that are calibrated.
	Models  []string `json:"models"`
	Metric  string   `json:"metric,omitempty"`
	Classes []string `json:"classes"`
	Agreement
	// Errored counts the cases with no verdict.
	Errored int `json:"errored"`
	// Parts are a panel's members, the two orders of a pair, and each of several judges.
	Parts         []Part         `json:"parts,omitempty"`
	Position      *Position      `json:"position,omitempty"`
	Disagreements []Disagreement `json:"disagreements"`
}

// Part is one voice in the verdict.
type Part struct {
	Name string `json:"name"`
	Agreement
}

// Position counts the pairs that a model judged in both orders.
type Position struct {
	Pairs      int `json:"pairs"`
	Consistent int `json:"consistent"`
	// First and Second count those where it chose that place both times.
	First  int `json:"first"`
	Second int `json:"second"`
	// FirstShare is of all choices. Without bias it is 0.5.
	FirstShare         float64        `json:"first_share"`
	FirstShareInterval stats.Interval `json:"first_share_interval"`

	// leanings holds each pair's share of choices for the first place, with a tie as half.
	leanings []float64
}

// Disagreement is a case to read.
type Disagreement struct {
	Name    string `json:"name"`
	At      string `json:"at"`
	Label   string `json:"label"`
	Verdict string `json:"verdict"`
	Reason  string `json:"reason"`
	Input   string `json:"input"`
	Output  string `json:"output"`
}

// Of calibrates on results whose labels the scheme was made from.
func (s *Scheme) Of(results []*run.Case, judged bool) *Report {
	r := &Report{Models: []string{}, Classes: s.classes, Disagreements: []Disagreement{}}
	if s.metric != nil {
		r.Metric = s.metric.Name
	}
	var all []rating
	byPart := map[string][]rating{}
	for _, result := range results {
		label, _ := s.class(result.Label)
		opinion := s.opinion(result, judged)
		verdict := s.of(opinion)
		if all = append(all, rating{label, verdict}); verdict == len(s.classes) {
			r.Errored++
		}
		if verdict != label {
			r.Disagreements = append(r.Disagreements, Disagreement{
				result.Name, result.At, s.name(label), s.name(verdict), s.reason(opinion), result.Input, result.Output,
			})
		}
		for _, ruling := range result.Judges {
			for _, voice := range r.voices(&ruling, len(result.Judges) > 1) {
				if byPart[voice.name] == nil {
					r.Parts = append(r.Parts, Part{Name: voice.name})
				}
				byPart[voice.name] = append(byPart[voice.name], rating{label, s.of(voice.opinion)})
			}
		}
	}
	r.Agreement = s.agreement(all)
	for i, part := range r.Parts {
		r.Parts[i].Agreement = s.agreement(byPart[part.Name])
	}
	if p := r.Position; p != nil {
		p.FirstShare, p.FirstShareInterval = stats.Mean(p.leanings), stats.ShareInterval(p.leanings, 2*p.Pairs, stats.Confidence)
	}
	return r
}

// opinion is that of the case's judges together, or with no judge that of its checks.
func (s *Scheme) opinion(result *run.Case, judged bool) judge.Opinion {
	var opinions []judge.Opinion
	for _, ruling := range result.Judges {
		opinions = append(opinions, ruling.Opinion)
	}
	for _, one := range result.Checks {
		if verdict := map[check.Status]judge.Verdict{check.Passed: judge.Pass, check.Failed: judge.Fail}[one.Status]; !judged {
			opinions = append(opinions, judge.Opinion{Verdict: verdict, Reason: one.Message})
		}
	}
	if opinions == nil {
		return judge.Opinion{Error: cmp.Or(result.Error, "the judge was not asked, since a static check had failed")}
	}
	return slices.MinFunc(opinions, func(a, b judge.Opinion) int {
		if s.metric != nil {
			return s.of(a) - s.of(b)
		}
		order := []judge.Verdict{judge.Fail, "", judge.Tie, judge.Pass}
		return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict)
	})
}

func (s *Scheme) reason(o judge.Opinion) string {
	for _, score := range o.Scores {
		if s.metric != nil && score.Metric == s.metric.Name || s.metric == nil && o.Reason == "" {
			return score.Reason
		}
	}
	return cmp.Or(o.Error, o.Reason)
}

type voice struct {
	name    string
	opinion judge.Opinion
}

// voices returns the parts of a ruling, and notes its models and how the order of a pair swayed them.
func (r *Report) voices(ruling *judge.Ruling, oneOfSeveral bool) (voices []voice) {
	for _, model := range ruling.Models {
		if !slices.Contains(r.Models, model) {
			r.Models = append(r.Models, model)
		}
	}
	prefix := ""
	if oneOfSeveral {
		prefix, voices = ruling.At+": ", append(voices, voice{ruling.At, ruling.Opinion})
	}
	for i, vote := range ruling.Votes {
		switch name := prefix + vote.Model; {
		case !ruling.Pairwise:
			voices = append(voices, voice{name, vote.Opinion})
		case !vote.Swapped || i == 0:
			voices = append(voices, voice{name + ", answer first", vote.Opinion})
		default:
			voices = append(voices, voice{name + ", answer second", vote.Opinion})
			r.notePosition(ruling.Votes[i-1].Verdict, vote.Verdict)
		}
	}
	return voices
}

func (r *Report) notePosition(straight, swapped judge.Verdict) {
	if straight == "" || swapped == "" {
		return
	}
	r.Position = cmp.Or(r.Position, &Position{})
	p, forAnswer := r.Position, map[judge.Verdict]float64{judge.Pass: 1, judge.Tie: 0.5}
	leaning := (forAnswer[straight] + 1 - forAnswer[swapped]) / 2
	p.Pairs, p.leanings = p.Pairs+1, append(p.leanings, leaning)
	switch {
	case straight == swapped:
		p.Consistent++
	case leaning == 1:
		p.First++
	case leaning == 0:
		p.Second++
	}
}
