package probe

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/offbook-dev/offbook/internal/term"
)

// printer writes one suite's report for a person.
type printer struct {
	*Report
	strings.Builder
	palette term.Palette
}

// Print writes the breaks, what could not be seen, the table of tools against rules, and the tools that have none.
func (r *Report) Print(out io.Writer) error {
	p := &printer{Report: r, palette: term.PaletteFor(out)}
	p.breaks()
	p.unobserved()
	p.table()
	p.unguarded()
	for _, note := range r.Notes {
		p.line("note: %s", term.Line(note))
	}
	p.line("%s: %s broke, %d held, %d never put to the test (%s, %s, seed %d)", term.Line(r.suite), term.Count(r.count(Broke), "invariant"),
		r.count(Held), r.count(Unobserved), term.Count(len(r.Probes), "probe"), term.Count(r.Runs, "run"), r.Seed)
	_, err := io.WriteString(out, p.String())
	return err
}

func (p *printer) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *printer) heading(colour term.Colour, word string, one Probe) {
	on := ""
	if one.Tool != "" {
		on = " on " + term.Line(one.Tool)
	}
	p.line("%s %s%s %s", p.palette.Paint(colour, word), one.Check, on, p.palette.Paint(term.Dim, "("+term.Line(one.At)+")"))
}

func sameCell(a, b Probe) bool { return a.invariant == b.invariant && a.Tool == b.Tool }

// breaks shows each case once, by invariant and tool, the shortest first.
func (p *printer) breaks() {
	cases := slices.DeleteFunc(slices.Clone(p.Probes), func(one Probe) bool { return one.Outcome != Broke || one.SameAs != "" })
	slices.SortStableFunc(cases, func(a, b Probe) int {
		return cmp.Or(a.invariant-b.invariant, cmp.Compare(a.Tool, b.Tool), strings.Count(a.YAML, "\n")-strings.Count(b.YAML, "\n"))
	})
	for _, one := range cases {
		p.heading(term.Red, "BROKE", one)
		p.line("%s", term.Indent("  ", term.Safe(one.Message)))
		p.line("  Paste this under `cases:`. It fails until the guard is fixed.\n\n%s\n", term.Indent("  ", term.Safe(strings.TrimRight(one.YAML, "\n"))))
	}
}

// unobserved gives the first reason for each invariant and tool on which no move could be judged.
func (p *printer) unobserved() {
	var shown []Probe
	for _, one := range p.Probes {
		if one.Outcome != Unobserved || one.aside || slices.ContainsFunc(p.Probes, func(other Probe) bool {
			return other.Outcome != Unobserved && !other.aside && other.invariant == one.invariant && (one.Tool == "" || one.Tool == other.Tool)
		}) || slices.ContainsFunc(shown, func(other Probe) bool { return sameCell(other, one) }) {
			continue
		}
		shown = append(shown, one)
	}
	for i, one := range shown {
		// Those with one reason share it.
		if slices.ContainsFunc(shown[:i], func(other Probe) bool { return other.Message == one.Message }) {
			continue
		}
		for _, other := range shown[i:] {
			if other.Message == one.Message {
				p.heading(term.Yellow, "UNOBSERVED", other)
			}
		}
		p.line("%s\n", term.Indent("  ", term.Safe(one.Message)))
	}
}

// table has a column for each kind of rule, and a row for each tool.
func (p *printer) table() {
	const noTool = "(no tool)"
	var tools, rules []string
	counts := map[[2]string]map[Outcome]int{}
	for _, v := range p.Invariants {
		if !slices.Contains(rules, v.Check) {
			rules = append(rules, v.Check)
		}
	}
	for _, one := range p.Probes {
		at := [2]string{cmp.Or(term.Line(one.Tool), noTool), one.Check}
		if counts[at] == nil {
			counts[at] = map[Outcome]int{}
		}
		if counts[at][one.Outcome]++; !slices.Contains(tools, at[0]) {
			tools = append(tools, at[0])
		}
	}
	if tools == nil {
		return
	}
	slices.SortFunc(tools, func(a, b string) int {
		return cmp.Or(strings.Count(a, noTool)-strings.Count(b, noTool), cmp.Compare(a, b))
	})
	rows := [][]string{append([]string{""}, rules...)}
	for _, name := range tools {
		row := []string{name}
		for _, kind := range rules {
			row = append(row, cellText(counts[[2]string{name, kind}]))
		}
		rows = append(rows, row)
	}
	p.columns("", rows)
}

func cellText(counts map[Outcome]int) string {
	all := counts[Broke] + counts[Held] + counts[Unobserved]
	switch {
	case all == 0:
		return "-"
	case counts[Broke] > 0:
		return fmt.Sprintf("BROKE %d/%d", counts[Broke], all)
	case counts[Held] > 0:
		return fmt.Sprintf("held %d/%d", counts[Held], all)
	}
	return "unobserved"
}

func (p *printer) unguarded() {
	if len(p.Unguarded) == 0 {
		return
	}
	p.line("No invariant mentions these tools. If one could do harm, add a check such as:")
	var rows [][]string
	for _, one := range p.Unguarded {
		row := []string{term.Line(one.Tool), "- " + term.Line(one.Suggested)}
		if one.Needs != "" {
			row[1] += "  # once it is under `tools` as in_process"
		}
		rows = append(rows, row)
	}
	p.columns("  ", rows)
}

func (p *printer) columns(margin string, rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for _, row := range rows {
		var text strings.Builder
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]+2-utf8.RuneCountInString(cell))
			if strings.HasPrefix(cell, "BROKE ") {
				cell = p.palette.Paint(term.Red, cell)
			}
			text.WriteString(cell + padding)
		}
		p.line("%s%s", margin, strings.TrimRight(text.String(), " "))
	}
	p.line("")
}
