package symbols

import (
	"regexp"
	"strings"
)

type mention struct {
	Symbol
	// open is set if the symbol may be one of more than the text blames.
	open bool
}

var (
	// excusing sentences say what is safe, or what to do.
	excusing = regexp.MustCompile(`\b(not|n't|never) (be |directly )?(affect|vulnerable|impact|exploitable)|\bunaffected\b|\b(is|are|remains?) (safe|fine|secure)\b|` +
		`work-? ?around|\bmitigat|\b(should|must|please|recommend\w*|advised|encouraged)( to)? (use|upgrade|update|switch|call|avoid|migrate)|` +
		`^(use|avoid|switch|upgrade|replace|unlike|the (fix|patch) (adds|uses|is|replaces|introduces|changes))\b|\b(fixed|patched|addressed|resolved|solved) (\S+ ){0,4}by\b|` +
		`\b(has been|was|is) (deprecated|added|renamed|removed)\b|\bnow (uses|calls|raises|throws|rejects|validates|checks)\b|\bdifferent (vulnerability|issue) than\b`)
	// blaming sentences say outright what has the flaw.
	blaming = regexp.MustCompile(`\b(is|are|was|were) (also |all |both |similarly )?(vulnerable|affected|susceptible|prone|impacted)\b|` +
		`\b(affects|affected|vulnerable|impacted element is)( by this \w+)?( is)? (the )?(function|method|class|api)`)
	// contrasting words stand before a name that is not the one to blame.
	contrasting = set(`unlike instead than not except demonstrated but without`)
)

// mentions reads each list of names, as in "`merge`, `mergeWith` and `defaultsDeep`", by the words around it.
// Once the text has a culprit, it takes more to add another.
func (o owner) mentions(s sentence, hasCulprit bool) (found []mention) {
	if s.place == aside && !strings.Contains(s.text, "(") {
		return nil
	}
	words := o.words(s.text)
	says := func(pattern *regexp.Regexp) bool { return pattern.MatchString(strings.ToLower(s.text)) }
	blamedBefore := false
	for start := 0; start < len(words); {
		l := listAt(words, start)
		if len(l.items) == 0 {
			start++
			continue
		}
		start = l.end
		strength := l.strength()
		prominent := s.place != aside && (strength >= cued || l.isCalled()) && (s.place <= lead || says(blaming)) &&
			!l.isContrasted() && !says(excusing)
		// In "f is vulnerable when it calls g", g is only involved.
		blamed := prominent && !blamedBefore && strength >= cued && !l.isCallee() && (!hasCulprit || strength == labelled || l.isSubject() || says(blaming))
		blamedBefore = blamedBefore || blamed
		for _, w := range l.items {
			isCode := w.called || s.place != aside && (w.quoted || w.coded)
			if w.name == "" || !blamed && (!isCode || strength == denied) {
				continue
			}
			m := mention{Symbol: Symbol{Name: w.name, Doubtful: !blamed, InTemplate: blamed && templateKinds[l.kind()]}}
			// A function that is named as prominently, though not blamed, may be a second way in.
			m.open = prominent && (!blamed || m.InTemplate || l.hasForeign() || says(hedge))
			found = append(found, m)
		}
	}
	return found
}
