package match

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/offbook-dev/offbook/internal/redact"
)

// Written is rules as a user gives them.
type Written struct {
	Mask, Ignore, IgnoreResults, Bind, Headers []string
}

// Parse reads the rules. The advice on a miss will be in the given syntax.
func (w Written) Parse(in Syntax) (rules Rules, err error) {
	rules.syntax = in
	err = errors.Join(
		parseAll(&rules.Mask, "mask", w.Mask, ParsePattern),
		parseAll(&rules.Ignore, "ignore", w.Ignore, ParsePath),
		parseAll(&rules.IgnoreResults, "ignore results", w.IgnoreResults, ParseTool),
		parseAll(&rules.Bind, "bind", w.Bind, ParsePattern),
		parseAll(&rules.Headers, "headers", w.Headers, ParseHeader),
	)
	return rules, err
}

func parseAll[T any](into *[]T, what string, texts []string, parse func(string) (T, error)) error {
	for _, text := range texts {
		parsed, err := parse(text)
		if err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
		*into = append(*into, parsed)
	}
	return nil
}

// ParseRedactions compiles the patterns of text that must not be saved.
func ParseRedactions(texts []string) (patterns []*regexp.Regexp, err error) {
	err = parseAll(&patterns, "redact", texts, ParseRedaction)
	return patterns, err
}

// ParseRedaction compiles a pattern that needs at least one character.
func ParseRedaction(text string) (*regexp.Regexp, error) {
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("'%s' is not a regular expression in Go's syntax: %s", text, strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	if mayBeEmpty(tree) {
		return nil, fmt.Errorf("'%s' matches empty text and so matches everywhere; make it need a character, with + in place of *", text)
	}
	return regexp.Compile(text)
}

func mayBeEmpty(tree *syntax.Regexp) bool {
	switch tree.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpNoMatch:
		return false
	case syntax.OpAlternate:
		return slices.ContainsFunc(tree.Sub, mayBeEmpty)
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus, syntax.OpRepeat:
		return tree.Op == syntax.OpRepeat && tree.Min == 0 || !slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return !mayBeEmpty(sub) })
	default:
		return true
	}
}

// ParsePattern compiles a pattern to mask or bind. One that leaves nothing of ordinary words would let any request match.
func ParsePattern(text string) (*regexp.Regexp, error) {
	pattern, err := ParseRedaction(text)
	if err == nil && !strings.ContainsFunc(pattern.ReplaceAllLiteralString("Please refund the order that Ann bought", ""), unicode.IsLower) {
		return nil, fmt.Errorf("'%s' matches any text, so every request would match; describe only what varies, as in 'doc-[0-9a-f]{8}'", text)
	}
	return pattern, err
}

// ParseTool checks the name of a tool whose results do not count.
func ParseTool(name string) (string, error) {
	if name == "" || strings.ContainsAny(name, "*, \t\n") {
		return "", fmt.Errorf("%q is not the name of a tool; list each by the name that the model calls", name)
	}
	return name, nil
}

// ParseHeader checks the name of a header that counts, and returns it in lower case.
func ParseHeader(text string) (string, error) {
	name := strings.ToLower(text)
	switch {
	case name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.") != "":
		return "", fmt.Errorf("%q is not the name of a header; give the name alone, as in x-model", text)
	case redact.IsCredentialHeader(name):
		return "", fmt.Errorf("the header %s carries a credential, which must not go into a cassette; leave it out", text)
	case name == "host":
		return "", errors.New("the header host names Offbook's own address; leave it out")
	}
	return name, nil
}
