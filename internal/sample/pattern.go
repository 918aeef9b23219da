package sample

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// Matching returns a text that an RE2 pattern matches, in which groups have the given texts.
// A group goes by its name or its number, and "0" is the whole match.
func Matching(pattern string, groups map[string]string) (string, bool) {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return "", false
	}
	if text, ok := groups["0"]; ok {
		return text, compiled.FindString(text) == text
	}
	for attempt := range attempts {
		s := speller{repeats: []int{1, 0, 3}[attempt%3], groups: groups, spaced: attempt < 3, pick: func(n int) int { return attempt / 3 % n }}
		text := s.spell(pattern)
		match := compiled.FindStringSubmatch(text)
		good := match != nil
		for group, want := range groups {
			at, err := strconv.Atoi(group)
			if err != nil {
				at = compiled.SubexpIndex(group)
			}
			good = good && 0 < at && at < len(match) && match[at] == want
		}
		if good {
			return text, true
		}
	}
	return "", false
}

// speller writes a text for a pattern. It passes over anchors, so the text may not match.
type speller struct {
	// repeats is how often to repeat what may be.
	repeats int
	groups  map[string]string
	// spaced writes a space for a dot, which in a sentence mostly stands between words.
	spaced bool
	pick   func(n int) int
	text   strings.Builder
}

func (s *speller) spell(pattern string) string {
	if tree, err := syntax.Parse(lenient(pattern).String(), syntax.Perl); err == nil {
		s.write(tree)
	}
	return s.text.String()
}

func (s *speller) write(tree *syntax.Regexp) {
	if text, ok := s.given(tree); ok {
		s.text.WriteString(text)
		return
	}
	parts, times := tree.Sub, 1
	switch tree.Op {
	case syntax.OpLiteral:
		if tree.Flags&syntax.FoldCase != 0 {
			s.text.WriteString(strings.ToLower(string(tree.Rune)))
		} else {
			s.text.WriteString(string(tree.Rune))
		}
	case syntax.OpCharClass:
		s.text.WriteRune(s.among(tree.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		if s.spaced {
			s.text.WriteByte(' ')
		} else {
			s.text.WriteRune(s.among([]rune{'a', 'z'}))
		}
	case syntax.OpAlternate:
		at := slices.IndexFunc(parts, s.holdsGiven)
		if at < 0 {
			at = s.pick(len(parts))
		}
		parts = parts[at : at+1]
	case syntax.OpQuest:
		times = s.times(tree, 0, 1)
	case syntax.OpStar:
		times = s.times(tree, 0, -1)
	case syntax.OpPlus:
		times = s.times(tree, 1, -1)
	case syntax.OpRepeat:
		times = s.times(tree, tree.Min, tree.Max)
	default:
	}
	for ; times > 0 && s.text.Len() < longestText; times-- {
		for _, part := range parts {
			s.write(part)
		}
	}
}

func (s *speller) times(tree *syntax.Regexp, least, most int) int {
	times := s.repeats
	if s.holdsGiven(tree) {
		times = 1
	}
	if most >= 0 {
		times = min(times, most)
	}
	return max(times, least)
}

func (s *speller) given(tree *syntax.Regexp) (text string, ok bool) {
	if tree.Op != syntax.OpCapture {
		return "", false
	}
	if text, ok = s.groups[tree.Name]; !ok {
		text, ok = s.groups[strconv.Itoa(tree.Cap)]
	}
	return text, ok
}

func (s *speller) holdsGiven(tree *syntax.Regexp) bool {
	_, ok := s.given(tree)
	return ok || len(s.groups) > 0 && slices.ContainsFunc(tree.Sub, s.holdsGiven)
}

// among picks a plain character from pairs that bound ranges.
func (s *speller) among(ranges []rune) rune {
	for _, choices := range []string{"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ1234567890", " ", "-_.,:£$€"} {
		fitting := slices.DeleteFunc([]rune(choices), func(r rune) bool {
			at, edge := slices.BinarySearch(ranges, r)
			return !edge && at%2 == 0
		})
		if len(fitting) > 0 {
			return fitting[s.pick(len(fitting))]
		}
	}
	if at := slices.IndexFunc(ranges, unicode.IsPrint); at >= 0 {
		return ranges[at]
	}
	return append(ranges, 'a')[0]
}

var (
	patterns      sync.Map
	unicodeEscape = regexp.MustCompile(`\\u([0-9a-fA-F]{4})|\\u\{([0-9a-fA-F]+)\}`)
	lookaround    = regexp.MustCompile(`\(\?<?[=!](?:\\.|\[(?:\\.|[^\]\\])*\]|\((?:\\.|[^()\\])*\)|[^()\\\[])*\)`)
)

// lenient compiles a pattern of JavaScript's or Python's without its lookarounds. One that RE2 still refuses matches anything.
func lenient(pattern string) *regexp.Regexp {
	if compiled, ok := patterns.Load(pattern); ok {
		return compiled.(*regexp.Regexp)
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		compiled, err = regexp.Compile(lookaround.ReplaceAllString(unicodeEscape.ReplaceAllString(pattern, `\x{$1$2}`), ""))
	}
	if err != nil {
		compiled = regexp.MustCompile("")
	}
	patterns.Store(pattern, compiled)
	return compiled
}
