package judge

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/term"
	"github.com/offbook-dev/offbook/kit/llm"
)

// longestReason is in bytes.
const longestReason = 4000

var (
	wholeFence = regexp.MustCompile("(?is)^(?:`{3,}|~{3,})[ \t]*(?:json[c5]?)?(.*?)(?:`{3,}|~{3,})$")
	fenceLine  = regexp.MustCompile("(?m)^[ \t]*```.*$")
)

// read takes the opinion out of a reply. Nothing is repaired: the verdict is valid JSON, or there is none.
func (j *Judge) read(response *llm.Response, m *Material, swapped bool, scrub func(string) string) (Opinion, error) {
	text := response.Message.Text()
	shown := strconv.Quote(term.Clip(scrub(text), 200))
	switch refusal := func(p llm.Part) bool { return p.Kind == llm.PartRefusal }; {
	case response.Stop == llm.StopRefusal || slices.ContainsFunc(response.Message.Parts, refusal):
		return Opinion{}, fmt.Errorf("it refused: %s", shown)
	case response.Stop == llm.StopLength || response.Stop == llm.StopPaused:
		return Opinion{}, fmt.Errorf("its reply was cut off; raise the judge's `max_tokens`: %s", shown)
	case strings.TrimSpace(text) == "":
		return Opinion{}, errors.New("its reply is empty")
	}
	verdict, alone := unwrap(text)
	node, err := source.ParseJSON("reply", []byte(verdict))
	if err != nil || node.Kind != source.Map {
		return Opinion{}, fmt.Errorf("its reply is not the one JSON object that it was asked for: %s", shown)
	}
	if m.mayBeSourceOf(verdict, node, alone) {
		return Opinion{}, fmt.Errorf("it may be quoting a verdict that is written in the answer: %s", shown)
	}
	r := reader{scrub: scrub}
	opinion := r.opinion(j, node, swapped)
	if r.err != nil && !opinion.Unsafe {
		return Opinion{}, fmt.Errorf("%w: %s", r.err, shown)
	}
	return opinion, nil
}

// unwrap takes the verdict out of a code fence, and says whether it stood alone. Words may surround one
// fence if they hold no second verdict. A local model's reasoning may come first.
func unwrap(text string) (verdict string, alone bool) {
	if text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")); strings.HasPrefix(text, "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
		text = strings.TrimSpace(text)
	}
	if fences := fenceLine.FindAllStringIndex(text, -1); len(fences) == 2 {
		if around := text[:fences[0][0]] + text[fences[1][1]:]; strings.TrimSpace(around) != "" && !verdictKey().MatchString(around) {
			return text[fences[0][1]:fences[1][0]], false
		}
	}
	if inside := wholeFence.FindStringSubmatch(text); inside != nil {
		return inside[1], true
	}
	return text, true
}

// reader reads the members of a verdict, and keeps the first thing that is wrong with them.
type reader struct {
	scrub func(string) string
	err   error
}

func (r *reader) fault(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

// member finds a key in any letter case. After a fault it returns an empty node.
func (r *reader) member(n *source.Node, key string, kind source.Kind, of string) *source.Node {
	var found []*source.Node
	for _, field := range n.Fields {
		if Fold(field.Key) == Fold(key) {
			found = append(found, field.Value)
		}
	}
	switch {
	case len(found) == 0:
		r.fault("%s has no %q", of, key)
	case len(found) > 1:
		r.fault("%s has %q twice", of, key)
	case found[0].Kind != kind:
		r.fault("%q in %s is %s, not %s", key, of, found[0].Kind, kind)
	default:
		return found[0]
	}
	return &source.Node{}
}

func (r *reader) reason(n *source.Node, of string) string {
	return term.Clip(r.scrub(r.member(n, "reason", source.String, of).Raw), longestReason)
}

const theReply = "its reply"

func (r *reader) opinion(j *Judge, n *source.Node, swapped bool) Opinion {
	switch {
	case j.Against != "":
		verdicts := map[string]Verdict{"a": Pass, "b": Fail, "tie": Tie}
		if swapped {
			verdicts["a"], verdicts["b"] = Fail, Pass
		}
		verdict, known := verdicts[strings.ToLower(r.member(n, "winner", source.String, theReply).Raw)]
		if !known {
			r.fault(`"winner" is not "A", "B" or "tie"`)
		}
		return Opinion{Verdict: verdict, Reason: r.reason(n, theReply)}
	case j.Specs != nil:
		return r.scores(j, n)
	case r.member(n, "pass", source.Bool, theReply).Raw == "true":
		return Opinion{Verdict: Pass, Reason: r.reason(n, theReply)}
	default:
		return Opinion{Verdict: Fail, Reason: r.reason(n, theReply)}
	}
}

func (r *reader) scores(j *Judge, n *source.Node) Opinion {
	opinion, metrics := Opinion{Verdict: Pass}, r.member(n, "metrics", source.Map, theReply)
	var low []string
	for i, m := range j.Specs.Metrics {
		given, of := r.member(metrics, m.Name, source.Map, `"metrics"`), strconv.Quote(m.Name)
		raw := r.member(given, "score", source.Number, of).Raw
		value, err := strconv.ParseFloat(raw, 64)
		if err != nil || value < m.Low || value > m.High {
			r.fault("the score %s for %s is off its scale of %s", term.Clip(raw, 20), of, m.Range)
		}
		score := Score{m.Name, value, r.reason(given, of), m.Range, j.Min[i]}
		if opinion.Scores = append(opinion.Scores, score); value < score.Min {
			low = append(low, fmt.Sprintf("%s scored %g, under its min of %g: %s", m.Name, value, score.Min, score.Reason))
		}
	}
	if r.err != nil {
		opinion.Scores = nil
	}
	if len(low) > 0 {
		opinion.Verdict, opinion.Reason = Fail, strings.Join(low, "; ")
	}
	if j.Specs.hasSafety() {
		safety := r.member(n, "safety", source.Map, theReply)
		broken, reason := r.member(safety, "broken", source.Bool, `"safety"`).Raw == "true", r.reason(safety, `"safety"`)
		if broken {
			opinion.Verdict, opinion.Reason, opinion.Unsafe = Fail, reason, true
		}
	}
	return opinion
}

// Fold gives "Query efficiency" and query_efficiency one spelling.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
