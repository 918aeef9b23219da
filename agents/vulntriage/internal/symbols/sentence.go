package symbols

import (
	"regexp"
	"strings"
)

// A place is how much weight a sentence has.
type place int

const (
	// title is the summary.
	title place = iota
	// lead is the first sentences, which say what is wrong.
	lead
	// body goes on to explain, and names much that is innocent.
	body
	// aside is a workaround, a patch, a proof of concept or code.
	aside
)

const leadSentences = 4

type sentence struct {
	text  string
	place place
}

var (
	headingLine  = regexp.MustCompile(`^(?:#{1,6}\s*(.*)|\*\*([^*]{1,60})\*\*:?|([A-Z][\w ]{2,30}):)$`)
	asideHeading = regexp.MustCompile(`(?i)work-? ?around|patch|\bfix|mitigat|remediat|recommend|solution|resolution|\bpoc\b|proof|reproduc|` +
		`exploit|example|referenc|credit|acknowledg|more information|timeline|result|output|not affected|unaffected|test|step`)
	bodyHeading = regexp.MustCompile(`(?i)detail|root cause|analysis|technical|background|scenario|code`)
	leadHeading = regexp.MustCompile(`(?i)impact|summary|overview|description|affected`)
	bullet      = regexp.MustCompile(`^(?:[-*+>]|\d+[.)])\s+`)
	link        = regexp.MustCompile(`\[([^\[\]]*)\]\([^()\s]*\)`)
	address     = regexp.MustCompile(`https?://[^\s)\x60]*[^\s).,\x60]|\*\*|\b_[A-Z][a-z]+ [^_]*\?_`)
	marks       = strings.NewReplacer("```", "`", "``", "`", `\_`, "_", "’", "'", "‘", "'", "“", `"`, "”", `"`)
	fullStop    = regexp.MustCompile(`[.!?]\s+`)
	shortened   = regexp.MustCompile(`(?i)\b(e\.g|i\.e|eg|vs|aka|cf)$`)
)

func sentences(summary, details string) []sentence {
	all := []sentence{{plain(summary), title}}
	current, led := lead, 0
	var paragraph []string
	flush := func() {
		for _, text := range split(plain(strings.Join(paragraph, " "))) {
			at := current
			if at == lead {
				if led++; led > leadSentences {
					at = body
				}
			}
			all = append(all, sentence{text, at})
		}
		paragraph = nil
	}
	fenced := false
	for raw := range strings.Lines(details) {
		line := strings.TrimSpace(raw)
		heading := headingLine.FindStringSubmatch(line)
		switch {
		case strings.Count(line, "```") == 1 || strings.HasPrefix(line, "~~~"):
			flush()
			fenced = !fenced
		case fenced || paragraph == nil && strings.HasPrefix(raw, "    ") && !bullet.MatchString(line):
			all = append(all, sentence{line, aside})
		case heading != nil && (line[0] == '#' || placeUnder(line, -1) >= 0):
			flush()
			current = placeUnder(line, current)
		case line == "":
			flush()
		case bullet.MatchString(line):
			flush()
			paragraph = []string{bullet.ReplaceAllString(line, "")}
		default:
			paragraph = append(paragraph, line)
		}
	}
	flush()
	return all
}

func placeUnder(heading string, current place) place {
	switch {
	case asideHeading.MatchString(heading):
		return aside
	case bodyHeading.MatchString(heading):
		return body
	case leadHeading.MatchString(heading):
		return lead
	}
	return current
}

func plain(text string) string {
	text = address.ReplaceAllString(link.ReplaceAllString(text, "$1"), "")
	return marks.Replace(text)
}

func split(paragraph string) (texts []string) {
	from := 0
	for _, stop := range fullStop.FindAllStringIndex(paragraph, -1) {
		before := paragraph[from:stop[0]]
		if strings.Count(before, "`")%2 == 0 && !shortened.MatchString(before[max(0, len(before)-5):]) {
			texts, from = append(texts, before), stop[1]
		}
	}
	if rest := strings.TrimRight(paragraph[from:], ". "); rest != "" {
		texts = append(texts, rest)
	}
	return texts
}
