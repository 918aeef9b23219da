package match

import (
	"fmt"
	"regexp"
)

// ParseRules reads the patterns to mask and the paths to ignore.
func ParseRules(masks, ignores []string) (rules Rules, err error) {
	for _, text := range ignores {
		path, err := ParsePath(text)
		if err != nil {
			return rules, fmt.Errorf("ignore: %w", err)
		}
		rules.Ignore = append(rules.Ignore, path)
	}
	rules.Mask, err = ParsePatterns("mask", masks)
	return rules, err
}

// ParsePatterns compiles patterns of text to replace. In errors they are called what.
func ParsePatterns(what string, texts []string) ([]*regexp.Regexp, error) {
	var compiled []*regexp.Regexp
	for _, text := range texts {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", what, err)
		}
		if pattern.MatchString("") {
			return nil, fmt.Errorf("%s: %q matches empty text; make it need at least one character", what, text)
		}
		compiled = append(compiled, pattern)
	}
	return compiled, nil
}
