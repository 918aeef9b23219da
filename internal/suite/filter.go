package suite

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/source"
)

// Filter chooses cases. The zero value selects all.
type Filter struct {
	Run   *regexp.Regexp
	Tags  []string // any of
	Split string
}

// Selects reports whether c meets every part of the filter.
func (f Filter) Selects(c *Case) bool {
	hasTag := func(tag string) bool { return slices.Contains(c.Tags, tag) }
	return (f.Run == nil || f.Run.MatchString(c.Name)) &&
		(len(f.Tags) == 0 || slices.ContainsFunc(f.Tags, hasTag)) &&
		(f.Split == "" || f.Split == c.Split)
}

// Check returns an error if the filter selects nothing, or names a tag that no case has.
func (f Filter) Check(suites []*Suite) error {
	for _, tag := range f.Tags {
		if !(Filter{Tags: []string{tag}}).selectsAny(suites) {
			tags := func(c *Case) []string { return c.Tags }
			return unknownWord(suites, tags, tag, fmt.Sprintf("--tag %q selects nothing, as no case has that tag", tag))
		}
	}
	if f.selectsAny(suites) {
		return nil
	}
	if !(Filter{Split: f.Split}).selectsAny(suites) {
		split := func(c *Case) []string { return []string{c.Split} }
		return unknownWord(suites, split, f.Split, fmt.Sprintf("--split %q selects nothing, as no case is in that split", f.Split))
	}
	if !(Filter{Run: f.Run}).selectsAny(suites) {
		return f.unknownName(suites)
	}
	return firstPos(suites).Errorf("no case meets all of %s; drop one of them", f.flags())
}

func (f Filter) selectsAny(suites []*Suite) bool {
	for _, s := range suites {
		for i := range s.Cases {
			if f.Selects(&s.Cases[i]) {
				return true
			}
		}
	}
	return false
}

func (f Filter) unknownName(suites []*Suite) error {
	pattern := f.Run.String()
	problem := fmt.Sprintf("--run '%s' selects nothing, as it matches no case's name", pattern)
	name := func(c *Case) []string { return []string{c.Name} }
	if pos, ok := placesOf(suites, name)[pattern]; ok {
		return pos.Errorf("%s; it is a regular expression, so write --run '%s'", problem, regexp.QuoteMeta(pattern))
	}
	return unknownWord(suites, name, strings.Trim(pattern, "^$"), problem)
}

func (f Filter) flags() string {
	var flags []string
	if f.Run != nil {
		flags = append(flags, "--run '"+f.Run.String()+"'")
	}
	for _, tag := range f.Tags {
		flags = append(flags, "--tag "+tag)
	}
	if f.Split != "" {
		flags = append(flags, "--split "+f.Split)
	}
	return strings.Join(flags, " ")
}

// unknownWord reports a problem at the case that has the word nearest to typed.
func unknownWord(suites []*Suite, words func(*Case) []string, typed, problem string) error {
	places := placesOf(suites, words)
	known := slices.Sorted(maps.Keys(places))
	pos := firstPos(suites)
	if nearest, ok := source.Nearest(typed, known); ok {
		pos = places[nearest]
	}
	return pos.Errorf("%s; %s", problem, source.Suggest(typed, known))
}

// placesOf maps each word to the first case that has it.
func placesOf(suites []*Suite, words func(*Case) []string) map[string]source.Pos {
	places := map[string]source.Pos{}
	for _, s := range suites {
		for i := range s.Cases {
			for _, word := range words(&s.Cases[i]) {
				if _, seen := places[word]; !seen && word != "" {
					places[word] = s.Cases[i].Pos
				}
			}
		}
	}
	return places
}

func firstPos(suites []*Suite) source.Pos {
	for _, s := range suites {
		if len(s.Cases) > 0 {
			return s.Cases[0].Pos
		}
	}
	return source.Pos{File: "."}
}
