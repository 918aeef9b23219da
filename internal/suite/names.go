package suite

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// nameCases refuses a name that is used twice, and names the cases that have none.
func (l *loader) nameCases() {
	cases := l.suite.Cases
	owners := make(map[string]int, len(cases))
	for i := range cases {
		c := &cases[i]
		if first, taken := owners[c.Name]; taken {
			l.faults.add(c.Pos.Errorf("two cases are named %q, this one and the one at %s; rename one", c.Name, cases[first].Pos))
		} else if c.Name != "" {
			owners[c.Name] = i
		}
	}
	uses := map[string]int{} // only of made names that clash
	for i := range cases {
		c := &cases[i]
		if c.Name != "" {
			continue
		}
		base := madeName(c, l.suite.Redact)
		for c.Name = base; ; c.Name = base + "-" + strconv.Itoa(uses[base]+1) {
			if _, taken := owners[c.Name]; !taken {
				break
			}
			uses[base]++
		}
		owners[c.Name], c.Unnamed = i, true
	}
}

// madeName depends only on what the agent is given, or on the answer of a case that
// is graded as it stands. So a case keeps its cassette when it moves or its checks change.
func madeName(c *Case, hidden []*regexp.Regexp) string {
	identity := []any{c.Input}
	if len(c.Vars) > 0 {
		identity = append(identity, c.Vars)
	}
	if c.Output != nil {
		identity = append(identity, c.Output)
	}
	for _, message := range c.Messages {
		identity = append(identity, message.Role, message.Text())
		for _, call := range message.ToolCalls() {
			identity = append(identity, call.Name, call.Args)
		}
	}
	for _, turn := range c.Turns {
		identity = append(identity, c.TurnScope(&turn).Input, turn.Simulate != nil, turn.Vars, turn.NewSession)
		if turn.Decision != "" {
			identity = append(identity, turn.Decision)
		}
	}
	for _, f := range c.Faults {
		identity = append(identity, f.Tool, f.Calls, f.String(), f.Message)
	}
	encoded, _ := json.Marshal(identity) // all of it came from JSON or YAML
	digest := sha256.Sum256(encoded)
	return slug(description(c, hidden)) + "-" + hex.EncodeToString(digest[:4])
}

func description(c *Case, hidden []*regexp.Regexp) string {
	if c.Input != "" {
		return without(c.Input, hidden)
	}
	if len(c.Messages) > 0 {
		return without(c.Messages[0].Text(), hidden)
	}
	var words []string
	for _, name := range slices.Sorted(maps.Keys(c.Vars)) {
		if text, ok := c.Vars[name].(string); ok {
			words = append(words, without(text, hidden))
		}
	}
	if c.Output != nil {
		words = append(words, without(*c.Output, hidden))
	}
	return strings.Join(words, " ")
}

// without blanks what the patterns match. Each sees the whole text, since matches may overlap.
func without(text string, patterns []*regexp.Regexp) string {
	if len(patterns) == 0 {
		return text
	}
	left := []byte(text)
	for _, pattern := range patterns {
		for _, match := range pattern.FindAllStringIndex(text, -1) {
			for i := match[0]; i < match[1]; i++ {
				left[i] = ' '
			}
		}
	}
	return string(left)
}

// slug joins the first words of text with hyphens, so that it needs no quoting in --run.
func slug(text string) string {
	const longest = 32
	var letters []rune
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) }) {
		next := []rune(strings.ToLower(word))
		if letters == nil {
			letters = next[:min(len(next), longest)]
			continue
		}
		if len(letters)+1+len(next) > longest {
			break
		}
		letters = append(append(letters, '-'), next...)
	}
	if letters == nil {
		return "case"
	}
	return string(letters)
}
