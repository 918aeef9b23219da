package suite

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/price"
	"github.com/offbook-dev/offbook/internal/source"
)

func readSetup(l *loader, s *Suite, n *source.Node) error {
	words, err := l.commandWords(n, "setup")
	for _, word := range words {
		s.Setup = append(s.Setup, word.Raw)
	}
	s.SetupPos = n.Pos
	return err
}

var upstreamName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

func readUpstreams(l *loader, s *Suite, n *source.Node) error {
	fields, err := entries(n, "upstreams")
	s.Upstreams = map[string]string{}
	for _, field := range fields {
		s.Upstreams[field.Key] = field.Value.Raw
		l.faults.add(checkUpstream(field))
	}
	return err
}

func checkUpstream(field source.Field) error {
	if !upstreamName.MatchString(field.Key) {
		return field.Pos.Errorf("the upstream name %q goes into a URL, so it may hold only letters, digits and . _ -", field.Key)
	}
	return checkURL(field.Pos, field.Value.Raw, "the upstream "+strconv.Quote(field.Key))
}

func matchKeys() keys[match.Rules] {
	return keys[match.Rules]{
		{"mask", func(l *loader, rules *match.Rules, n *source.Node) error {
			rules.Mask = l.patterns(n, "mask")
			return nil
		}},
		{"ignore", readIgnore},
	}
}

func readMatch(l *loader, s *Suite, n *source.Node) error {
	matchKeys().read(l, "match", n, &s.Match)
	return nil
}

func readIgnore(_ *loader, rules *match.Rules, n *source.Node) error {
	for _, item := range oneOrMany(n) {
		text, err := item.Text("a path to ignore")
		if err != nil {
			return err
		}
		path, err := match.ParsePath(text)
		if err != nil {
			return item.Pos.Errorf("%v", err)
		}
		rules.Ignore = append(rules.Ignore, path)
	}
	return nil
}

func readRedact(l *loader, s *Suite, n *source.Node) error {
	s.Redact = l.patterns(n, "redact")
	return nil
}

func (l *loader) patterns(n *source.Node, what string) (patterns []*regexp.Regexp) {
	for _, item := range oneOrMany(n) {
		pattern, err := compilePattern(item, "a pattern of "+what)
		if l.faults.add(err); err == nil {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

func compilePattern(n *source.Node, what string) (*regexp.Regexp, error) {
	text, err := n.Text(what)
	if err != nil {
		return nil, err
	}
	pattern, err := regexp.Compile(text)
	switch {
	case err != nil:
		return nil, n.Pos.Errorf("%s is not a regular expression in Go's syntax: %s", what, strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	case pattern.MatchString(""):
		return nil, n.Pos.Errorf("%s, '%s', matches empty text and so matches everywhere; make it need a character, with + in place of *", what, text)
	}
	return pattern, nil
}

func rateKeys() keys[price.Rate] {
	return keys[price.Rate]{
		{"input", func(_ *loader, rate *price.Rate, n *source.Node) (err error) {
			rate.Input, err = n.Amount("the price of input")
			return err
		}},
		{"output", func(_ *loader, rate *price.Rate, n *source.Node) (err error) {
			rate.Output, err = n.Amount("the price of output")
			return err
		}},
		{"cache_read", func(_ *loader, rate *price.Rate, n *source.Node) error {
			return optionalAmount(&rate.CacheRead, n, "the price of cache_read")
		}},
		{"cache_write", func(_ *loader, rate *price.Rate, n *source.Node) error {
			return optionalAmount(&rate.CacheWrite, n, "the price of cache_write")
		}},
	}
}

func readPrices(l *loader, s *Suite, n *source.Node) error {
	fields, err := entries(n, "prices")
	s.Prices = map[string]price.Rate{}
	for _, field := range fields {
		var rate price.Rate
		if what := "the price of " + field.Key; rateKeys().read(l, what, field.Value, &rate) {
			l.faults.add(require(field.Value, what+", in dollars for a million tokens,", "input", "output"))
		}
		s.Prices[field.Key] = rate
	}
	return err
}

func limitKeys() keys[Limits] {
	return keys[Limits]{
		{"requests_per_minute", func(_ *loader, limits *Limits, n *source.Node) (err error) {
			if limits.RequestsPerMinute, err = n.Amount("requests_per_minute"); err == nil && limits.RequestsPerMinute == 0 {
				return n.Pos.Errorf("requests_per_minute must be more than 0; leave it out for no limit")
			}
			return err
		}},
		{"cost_usd", func(_ *loader, limits *Limits, n *source.Node) error {
			return optionalAmount(&limits.CostUSD, n, "cost_usd")
		}},
	}
}

func readLimits(l *loader, s *Suite, n *source.Node) error {
	limitKeys().read(l, "limits", n, &s.Limits)
	return nil
}

func optionalAmount(into **float64, n *source.Node, what string) error {
	amount, err := n.Amount(what)
	*into = &amount
	return err
}
