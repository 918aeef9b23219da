package judge

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
)

const mostMetrics = 50

// Range is a metric's scale.
type Range struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

func (r Range) String() string { return fmt.Sprintf("%g to %g", r.Low, r.High) }

// DefaultMin returns the lowest passing score if the suite gives none: 4 on a scale of 1 to 5.
func (r Range) DefaultMin() float64 { return r.Low + 0.75*(r.High-r.Low) }

// Metric is one heading of the rubric.
type Metric struct {
	Name string `json:"name"`
	Range
}

const (
	number = `(\d{1,6}(?:\.\d{1,6})?)`
	gloss  = `(?:\s*\([^()]*\))?`
	span   = `(?:(-?\d{1,6}(?:\.\d{1,6})?)` + gloss + `\s*(?:-|–|—|to|through|\.\.\.?|…)\s*\+?` + number + `|out of ` + number + `)`
)

var (
	// The scale in a heading is in brackets or at its end.
	headingScale = regexp.MustCompile(`(?i)[(\[][^()\[\]\d]*?` + span + `[^()\[\]]*[)\]]|[\s:,–—-]+(?:scale|scored?)?[\s:]*` + span + `(?:\s*(?:scale|points))?$`)
	// "Score 1-2: poor" describes a part of a scale, so a sentence needs more than the word "score".
	statedScale = regexp.MustCompile(`(?i)(?:\bscale|^\W*range|\bscore range)\b[\s:=(]*(?:(?:is|of|from|runs|goes)\s+)*` + span + `|` + span + `(?:\s*point)?\s+scale\b` +
		`|\b(?:scored?|scores|rated?|graded?)\b[^.:;\d]{0,40}\bfrom\s+` + span + `|\b(?:scored|rated|graded)\s+` + span + `|^\W*(?:score|rating)[\s:]*` + span + `\W*$`)
	// levelLine is a line that describes one score, or a band of them.
	levelLine    = regexp.MustCompile(`(?i)^[\s#|+-]*(?:score|level)?\s*(?:\d+\s*[-–]\s*)?` + number + `\s*(?:points?\s*)?(?:[:=|(]|[-–—]\s|$)`)
	atxHeading   = regexp.MustCompile(`^ {0,3}(#{1,6})(?:[ \t]+|\b)(.*?)(?:[ \t]+#+)?[ \t]*$`)
	underline    = regexp.MustCompile(`^ {0,3}(?:(=+)|-{3,})[ \t]*$`)
	listOrTable  = regexp.MustCompile(`^\s*(?:[-*+>|#]|\d+[.):])`)
	numbering    = regexp.MustCompile(`(?i)^(?:(?:metric|criterion)\s*\d*\s*[:.]|\d+(?:\.\d+)*[.)])\s*`)
	titleWords   = regexp.MustCompile(`(?i)\b(?:rubric|metrics|criteria|scoring|dimensions)\b`)
	htmlComment  = regexp.MustCompile(`(?s)<!--.*?-->`)
	frontMatter  = regexp.MustCompile(`(?s)\A---\n\w+:.*?\n---\n`)
	withoutMarks = strings.NewReplacer("**", "", "`", "", "__", "")
)

// line is one of the rubric's, outside code. level is 0 unless it is a heading.
type line struct {
	pos   source.Pos
	level int
	text  string
}

func rubricLines(path, text string) (lines []line) {
	blank := func(hidden string) string { return strings.Repeat("\n", strings.Count(hidden, "\n")) }
	text = htmlComment.ReplaceAllStringFunc(frontMatter.ReplaceAllStringFunc(text, blank), blank)
	fence, paragraph := "", 0
	for i, raw := range strings.Split(text, "\n") {
		this, bare := line{pos: source.Pos{File: path, Line: i + 1}}, strings.TrimSpace(raw)
		heading, under := atxHeading.FindStringSubmatch(raw), underline.FindStringSubmatch(raw)
		switch {
		case fence != "":
			if strings.HasPrefix(bare, fence) {
				fence = ""
			}
		case strings.HasPrefix(bare, "```") && strings.Count(bare, "```") == 1, strings.HasPrefix(bare, "~~~"):
			fence = bare[:3]
		case heading != nil:
			this.level, this.text = len(heading[1]), heading[2]
		case under != nil:
			// Under a sentence, dashes are more likely meant as a rule than as a heading.
			if last := len(lines) - 1; paragraph == 1 && !listOrTable.MatchString(lines[last].text) && !strings.HasSuffix(lines[last].text, ".") {
				lines[last].level = 2 - min(1, len(under[1]))
			}
		default:
			this.text = bare
		}
		if paragraph++; this.text == "" || this.level > 0 {
			paragraph = 0
		}
		this.text = withoutMarks.Replace(this.text)
		lines = append(lines, this)
	}
	return lines
}

// metricLevel returns the level of the headings that name metrics. That is the highest, less any lone title above them.
func metricLevel(lines []line) (level int) {
	var above []line
	for next := 1; next <= 6; next++ {
		headings := slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return l.level != next })
		if len(headings) == 0 {
			continue
		}
		if above != nil {
			isTitle := len(above) == 1 && (titleWords.MatchString(above[0].text) || level == 1 && !headingScale.MatchString(above[0].text))
			if !isTitle || levelLine.MatchString(headings[0].text) {
				break
			}
		}
		level, above = next, headings
	}
	return level
}

func parseRubric(path, text string) ([]Metric, error) {
	lines := rubricLines(path, text)
	level := metricLevel(lines)
	if level == 0 {
		return nil, source.Pos{File: path}.Errorf("the rubric has no heading, and its headings name the metrics; add one such as `## Correctness`")
	}
	sections := [][]line{nil}
	for _, l := range lines {
		if l.level == level {
			sections = append(sections, nil)
		}
		sections[len(sections)-1] = append(sections[len(sections)-1], l)
	}
	if len(sections) > mostMetrics+1 {
		return nil, sections[mostMetrics+1][0].pos.Errorf("a rubric may have at most %d metrics", mostMetrics)
	}
	common, err := scaleOf(sections[0], Range{1, 5})
	if err != nil {
		return nil, err
	}
	var metrics []Metric
	for _, section := range sections[1:] {
		m, err := readMetric(section, common)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(metrics, func(other Metric) bool { return Fold(other.Name) == Fold(m.Name) }) {
			return nil, section[0].pos.Errorf("the metric %q is named twice; join the two, or rename one", m.Name)
		}
		metrics = append(metrics, m)
	}
	return metrics, nil
}

func readMetric(section []line, common Range) (m Metric, err error) {
	m.Name = numbering.ReplaceAllString(headingScale.ReplaceAllString(section[0].text, " "), "")
	if m.Name = strings.Trim(strings.Join(strings.Fields(m.Name), " "), ":*_ "); m.Name == "" {
		return m, section[0].pos.Errorf("this heading names no metric; write one such as `## Correctness (1-5)`")
	}
	if m.Range, err = scaleOf(section, common); err != nil {
		return m, err
	}
	for _, l := range section[1:] {
		if described := levelLine.FindStringSubmatch(l.text); described != nil {
			if score, _ := strconv.ParseFloat(described[1], 64); score < m.Low || score > m.High {
				return m, l.pos.Errorf("this describes the score %g, but the scale of %q is %s; give its scale in the heading, as in `## %[2]s (0-10)`",
					score, m.Name, m.Range)
			}
		}
	}
	return m, nil
}

// scaleOf returns the scale that the lines state, or else the fallback.
func scaleOf(lines []line, fallback Range) (Range, error) {
	var first *line
	for i, l := range lines {
		groups := statedScale.FindStringSubmatch(l.text)
		if groups == nil && l.level > 0 && !levelLine.MatchString(l.text) {
			groups = headingScale.FindStringSubmatch(l.text)
		}
		if groups == nil {
			continue
		}
		// "out of 10" gives one end.
		ends := []float64{0}
		for _, group := range groups[1:] {
			if end, err := strconv.ParseFloat(group, 64); err == nil {
				ends = append(ends, end)
			}
		}
		switch stated := (Range{ends[len(ends)-2], ends[len(ends)-1]}); {
		case stated.Low >= stated.High:
			return stated, l.pos.Errorf("the scale %s must go from the worst score up to the best", stated)
		case first != nil && stated != fallback:
			return stated, l.pos.Errorf("this gives the scale %s, and line %d gives %s; keep one", stated, first.pos.Line, fallback)
		default:
			first, fallback = &lines[i], stated
		}
	}
	return fallback, nil
}
