package match

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"
)

const (
	mostDifferences = 8
	mostLines       = 12
	lineWidth       = 200
	context         = 60
)

// Show lays differences out for a person: "-" is the recorded side and "+" the new one.
func Show(differences []Difference) string {
	var lines []string
	for i, d := range differences {
		if i == mostDifferences {
			lines = append(lines, fmt.Sprintf("… and %d more", len(differences)-i))
			break
		}
		lines = append(lines, d.Where)
		for _, line := range d.lines() {
			lines = append(lines, "  "+line)
		}
	}
	return strings.Join(lines, "\n")
}

func (d Difference) lines() []string {
	switch {
	case d.Recorded == nil:
		return []string{"+ " + window([]rune(*d.Sent), 0)}
	case d.Sent == nil:
		return []string{"- " + window([]rune(*d.Recorded), 0)}
	}
	// Where only white space differs, nothing but escapes can show it.
	if strings.Join(strings.FieldsFunc(*d.Recorded, invisible), "") == strings.Join(strings.FieldsFunc(*d.Sent, invisible), "") {
		return changedLines([]string{strconv.QuoteToASCII(*d.Recorded)}, []string{strconv.QuoteToASCII(*d.Sent)})
	}
	var lines []string
	for _, edit := range udiff.Lines(*d.Recorded+"\n", *d.Sent+"\n") {
		lines = append(lines, changedLines(split((*d.Recorded + "\n")[edit.Start:edit.End]), split(edit.New))...)
		if len(lines) > mostLines {
			return append(lines[:mostLines], "…")
		}
	}
	return lines
}

func invisible(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }

func split(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// changedLines shows each long line from where it first departs from its counterpart.
func changedLines(before, after []string) []string {
	var lines []string
	side := func(sign string, own, other []string) {
		for i, line := range own {
			if i == mostLines/2 {
				lines = append(lines, fmt.Sprintf("%s… %d more lines", sign, len(own)-i))
				return
			}
			letters, from := []rune(line), 0
			if i < len(other) {
				counterpart := []rune(other[i])
				if prefix, _ := commonEnds(letters, counterpart); max(len(letters), len(counterpart)) > lineWidth {
					from = max(0, prefix-context)
				}
			}
			lines = append(lines, sign+window(letters, from))
		}
	}
	side("- ", before, after)
	side("+ ", after, before)
	return lines
}

func window(letters []rune, from int) string {
	to := min(len(letters), from+lineWidth)
	text := string(letters[from:to])
	if from > 0 {
		text = "…" + text
	}
	if to < len(letters) {
		text += "…"
	}
	return text
}
