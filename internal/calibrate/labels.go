package calibrate

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/judge"
)

// mostSteps bounds a scale whose every score is a class.
const mostSteps = 100

// Instrument is what kind of verdicts the judges give.
type Instrument struct {
	Pairwise bool
	Metrics  []judge.Metric
}

// Add notes one more judge.
func (i *Instrument) Add(pairwise bool, metrics ...judge.Metric) {
	i.Pairwise = i.Pairwise || pairwise
	for _, m := range metrics {
		if !slices.Contains(i.Metrics, m) {
			i.Metrics = append(i.Metrics, m)
		}
	}
}

// Label is someone's verdict, and the file and line that hold it.
type Label struct{ At, Text string }

// Scheme is the classes that labels and verdicts are both sorted into.
type Scheme struct {
	classes []string
	words   map[string]int
	// metric is set if the labels are its scores.
	metric *judge.Metric
}

func verdictScheme(pairwise bool) *Scheme {
	s := &Scheme{classes: []string{"pass", "fail"}, words: map[string]int{}}
	words := []string{"pass passed true yes y 1 good correct", "fail failed false no n 0 bad incorrect wrong"}
	if pairwise {
		s.classes = []string{"answer", "other", "tie"}
		words = []string{"answer pass win better a 1", "other fail lose worse b 2", "tie draw equal same"}
	}
	for class, list := range words {
		for word := range strings.FieldsSeq(list) {
			s.words[word] = class
		}
	}
	return s
}

func scoreScheme(m judge.Metric) (*Scheme, error) {
	if m.Low != math.Trunc(m.Low) || m.High != math.Trunc(m.High) || m.High-m.Low > mostSteps {
		return nil, fmt.Errorf("the scale of %q is %s, and only whole scores in up to %d steps can be labels; use pass and fail", m.Name, m.Range, mostSteps)
	}
	s := &Scheme{words: map[string]int{}, metric: &m}
	for score := int(m.Low); score <= int(m.High); score++ {
		s.words[strconv.Itoa(score)], s.classes = len(s.classes), append(s.classes, strconv.Itoa(score))
	}
	return s, nil
}

// class reads a label in any letter case, and a number as a spreadsheet may have saved it.
func (s *Scheme) class(label string) (class int, known bool) {
	if number, err := strconv.ParseFloat(label, 64); err == nil {
		label = strconv.FormatFloat(number, 'f', -1, 64)
	}
	class, known = s.words[strings.ToLower(label)]
	return class, known
}

func (s *Scheme) firstUnknown(labels []Label) int {
	return slices.IndexFunc(labels, func(l Label) bool {
		_, known := s.class(l.Text)
		return !known
	})
}

// NewScheme decides whether the labels are verdicts or scores. metricName may be empty. Its errors are the user's.
func NewScheme(i Instrument, labels []Label, metricName string) (s *Scheme, err error) {
	if len(labels) == 0 {
		return nil, errors.New("no case has a `label`; give cases an `output`, and `label: pass` or `label: fail` for what a person made of it")
	}
	s = verdictScheme(i.Pairwise)
	isScore := func(l Label) bool {
		_, err := strconv.ParseFloat(l.Text, 64)
		return err == nil
	}
	switch unknown := s.firstUnknown(labels); {
	case metricName != "":
		var place int
		if place, err = (&judge.Specs{Metrics: i.Metrics}).Find(metricName); err == nil {
			s, err = scoreScheme(i.Metrics[place])
		}
	case unknown < 0 || !isScore(labels[unknown]) || len(i.Metrics) == 0:
	case len(i.Metrics) == 1:
		s, err = scoreScheme(i.Metrics[0])
	default:
		err = fmt.Errorf("%s: the label %s is a score, and the judge gives several; name one, as in --metric %q", labels[unknown].At, labels[unknown].Text, i.Metrics[0].Name)
	}
	if err != nil {
		return nil, err
	}
	if unknown := s.firstUnknown(labels); unknown >= 0 {
		return nil, fmt.Errorf("%s: the label %q is not one of: %s", labels[unknown].At, labels[unknown].Text, strings.Join(s.classes, ", "))
	}
	return s, nil
}

// of returns the class of an opinion. The one after the last stands for no verdict.
func (s *Scheme) of(o judge.Opinion) int {
	if s.metric != nil {
		for _, score := range o.Scores {
			if class, known := s.words[strconv.Itoa(int(math.Round(score.Score)))]; known && score.Metric == s.metric.Name {
				return class
			}
		}
	} else if class, known := s.words[string(o.Verdict)]; known {
		return class
	}
	return len(s.classes)
}

const noVerdict = "(no verdict)"

func (s *Scheme) name(class int) string {
	if class == len(s.classes) {
		return noVerdict
	}
	return s.classes[class]
}
