package mutate

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/term"
)

// Bounds on each list of the short report.
const (
	mostSurvivors = 30
	mostListed    = 10
)

type printer struct {
	strings.Builder
	palette term.Palette
	whole   bool
}

// Print writes the report for a person. Unless whole is set, long lists are cut.
func (r *Report) Print(out io.Writer, whole bool) error {
	p := &printer{palette: term.PaletteFor(out), whole: whole}
	p.survivors("Not caught, each above a check that would catch it", r.Survivors, mostSurvivors)
	p.survivors("Not judged, and so not caught", r.Unjudged, mostListed)
	list(p, "Checks that never caught anything", r.Idle, func(c Idle) string {
		if c.Nth > 0 {
			return fmt.Sprintf("%s: %s (number %d on the line)", c.At, c.Check, c.Nth)
		}
		return c.At + ": " + c.Check
	})
	// A case that went wrong matters more than one that is meant to fail.
	leftOut := slices.Clone(r.LeftOut)
	slices.SortStableFunc(leftOut, func(a, b LeftOut) int { return strings.Compare(string(a.Status), string(b.Status)) })
	list(p, "Cases left out", leftOut, func(c LeftOut) string { return fmt.Sprintf("%s (%s): %s", c.Case, c.Suite, term.Clip(c.Reason, 300)) })
	if r.Mutants > 0 {
		for _, tally := range r.Kinds {
			p.line("  %-12s %5d of %d", tally.Kind, tally.Killed, tally.Mutants)
		}
		p.line("\n%s", p.palette.Paint(term.Bold, r.summary()))
	}
	_, err := io.WriteString(out, p.String())
	return err
}

// Percent rounds down, so that a score never seems to reach a bar that it missed.
func (r *Report) Percent() string {
	tenths := r.Killed * 1000 / r.Mutants
	return strings.TrimSuffix(fmt.Sprintf("%d.%d", tenths/10, tenths%10), ".0") + "%"
}

func (r *Report) summary() string {
	text := fmt.Sprintf("%s caught: %d of %s of %s", r.Percent(), r.Killed, term.Count(r.Mutants, "mutant"), term.Count(r.Cases, "case"))
	if len(r.Survivors) > 0 {
		text += fmt.Sprintf(", %d survived", len(r.Survivors))
	}
	if len(r.Unjudged) > 0 {
		text += fmt.Sprintf(", %d not judged", len(r.Unjudged))
	}
	return text
}

func (p *printer) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// section prints a heading, and returns how many of the items to show and the function that ends the list.
func (p *printer) section(heading string, count, most int) (shown int, end func()) {
	if count == 0 {
		return 0, func() {}
	}
	p.line("%s", p.palette.Paint(term.Bold, heading+":"))
	if shown = count; !p.whole {
		shown = min(count, most)
	}
	return shown, func() {
		if shown < count {
			p.line("  … and %d more; --verbose shows all", count-shown)
		}
		p.line("")
	}
}

func list[T any](p *printer, heading string, items []T, text func(T) string) {
	shown, end := p.section(heading, len(items), mostListed)
	for _, item := range items[:shown] {
		p.line("  %s", term.Line(text(item)))
	}
	end()
}

// survivors prints for each case or turn a list to paste, in which the mutations are comments.
func (p *printer) survivors(heading string, all []Survivor, most int) {
	shown, end := p.section(heading, len(all), most)
	place := func(s Survivor) string {
		switch {
		case s.Check == "":
			return fmt.Sprintf("%s (%s), for which no check was found:", s.Case, s.Suite)
		case s.Turn > 0:
			return fmt.Sprintf("%s, under the checks of turn %d (%s):", s.Case, s.Turn, s.At)
		}
		return fmt.Sprintf("%s, under its checks (%s):", s.Case, s.At)
	}
	reason := ""
	for _, here := range groups(all[:shown], place) {
		p.line("\n  %s", term.Line(place(here[0])))
		for _, caught := range groups(here, func(s Survivor) string { return s.Check }) {
			for _, s := range caught {
				p.line("    %s", p.palette.Paint(term.Dim, "# "+term.Line(s.Mutation)))
				if s.Reason != reason {
					p.line("    %s", p.palette.Paint(term.Yellow, "#   "+term.Line(s.Reason)))
				}
				reason = s.Reason
			}
			if caught[0].Check != "" {
				p.line("    - %s", term.Line(caught[0].Check))
			}
		}
	}
	end()
}

// groups keeps the order in which each key first comes.
func groups(all []Survivor, key func(Survivor) string) (grouped [][]Survivor) {
	places := map[string]int{}
	for _, s := range all {
		at, ok := places[key(s)]
		if !ok {
			at, places[key(s)], grouped = len(grouped), len(grouped), append(grouped, nil)
		}
		grouped[at] = append(grouped[at], s)
	}
	return grouped
}
