package osv

import (
	"slices"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/version"
)

// An extent is the versions that one entry of a record affects.
type extent struct {
	entry *affected
	// stated is what the entry plainly says, and guessed what it may also mean.
	stated, guessed version.Set
	// oddVersions are listed, but do not parse.
	oddVersions []string
	fixes       []version.Version
	// silent is set if the entry names no version at all.
	silent bool
}

// A parser remembers its versions, which the records of a package repeat by the hundred.
type parser struct {
	ecosystem finding.Ecosystem
	seen      map[string]version.Version
}

func (p parser) parse(text string) (version.Version, bool) {
	v, ok := p.seen[text]
	if !ok {
		v, _ = version.Parse(p.ecosystem, text)
		p.seen[text] = v
	}
	return v, v != version.Version{}
}

func (p parser) extentOf(entry *affected) *extent {
	x := &extent{entry: entry, silent: len(entry.Versions) == 0}
	for _, r := range entry.Ranges {
		if r.Type != "GIT" {
			p.addRange(x, r.Events)
		}
	}
	for _, text := range entry.Versions {
		if v, ok := p.parse(text); ok {
			x.stated = append(x.stated, version.Exactly(v))
		} else {
			x.oddVersions = append(x.oddVersions, text)
		}
	}
	return x
}

// A mark is where an event opens or closes a span.
type mark struct {
	at             version.Cut
	opens, guessed bool
}

func (p parser) addRange(x *extent, events []event) {
	var marks []mark
	var limits version.Set
	for _, e := range events {
		if e.Introduced != "" {
			marks = append(marks, p.opening(e.Introduced))
		}
		if e.Fixed != "" {
			marks = append(marks, p.closing(e.Fixed, version.Below))
			if v, ok := p.parse(e.Fixed); ok {
				x.fixes = append(x.fixes, v)
			}
		}
		if e.LastAffected != "" {
			marks = append(marks, p.closing(e.LastAffected, version.Above))
		}
		if e.Limit != "" {
			limits = append(limits, version.Span{From: version.Bottom, To: p.closing(e.Limit, version.Below).at})
		}
	}
	if limits == nil {
		limits = version.All()
	}
	stated, guessed := spans(marks)
	x.stated = append(x.stated, stated.Intersect(limits)...)
	x.guessed = append(x.guessed, guessed.Intersect(limits)...)
	x.silent = x.silent && len(marks) == 0
}

func (p parser) opening(text string) mark {
	if text == "0" {
		return mark{at: version.Bottom, opens: true}
	}
	if v, ok := p.parse(text); ok {
		return mark{at: version.Below(v), opens: true}
	}
	return mark{at: version.Around(p.ecosystem, text).From, opens: true, guessed: true}
}

func (p parser) closing(text string, beside func(version.Version) version.Cut) mark {
	if v, ok := p.parse(text); ok {
		return mark{at: beside(v)}
	}
	return mark{at: version.Around(p.ecosystem, text).To, guessed: true}
}

// spans reads the marks sorted, as OSV's schema says to. Since real ranges overlap and close twice, it also
// reads them in pairs as written, and lets a second closing mark carry on from the first.
func spans(marks []mark) (stated, guessed version.Set) {
	add := func(from, to mark) {
		if span := (version.Span{From: from.at, To: to.at}); from.guessed || to.guessed {
			guessed = append(guessed, span)
		} else {
			stated = append(stated, span)
		}
	}
	for i := 1; i < len(marks); i++ {
		if marks[i-1].opens && !marks[i].opens {
			add(marks[i-1], marks[i])
		}
	}
	slices.SortStableFunc(marks, func(a, b mark) int { return a.at.Compare(b.at) })
	previous := mark{at: version.Bottom}
	for _, m := range marks {
		if previous.opens {
			add(previous, m)
		} else if !m.opens {
			add(mark{at: previous.at, guessed: true}, m)
		}
		previous = m
	}
	if previous.opens {
		add(previous, mark{at: version.Top})
	}
	return stated, guessed
}
