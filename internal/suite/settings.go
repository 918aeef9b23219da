package suite

import (
	"regexp"
	"strconv"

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
			rules.Mask = parseEach(l, n, "a pattern of mask", match.ParsePattern)
			return nil
		}},
		{"ignore", func(l *loader, rules *match.Rules, n *source.Node) error {
			rules.Ignore = parseEach(l, n, "a path to ignore", match.ParsePath)
			return nil
		}},
		{"ignore_results", func(l *loader, rules *match.Rules, n *source.Node) error {
			rules.IgnoreResults = parseEach(l, n, "a tool of ignore_results", match.ParseTool)
			return nil
		}},
		{"bind", func(l *loader, rules *match.Rules, n *source.Node) error {
			rules.Bind = parseEach(l, n, "a pattern of bind", match.ParsePattern)
			return nil
		}},
		{"headers", func(l *loader, rules *match.Rules, n *source.Node) error {
			rules.Headers = parseEach(l, n, "a header to match", match.ParseHeader)
			return nil
		}},
	}
}

func readMatch(l *loader, s *Suite, n *source.Node) error {
	matchKeys().read(l, "match", n, &s.Match)
	return nil
}

// parseEach reads one text or a list of them.
func parseEach[T any](l *loader, n *source.Node, what string, parse func(string) (T, error)) (all []T) {
	for _, item := range oneOrMany(n) {
		text, err := item.Text(what)
		if err != nil {
			l.faults.add(err)
		} else if parsed, err := parse(text); err != nil {
			l.faults.add(item.Pos.Errorf("%s: %v", what, err))
		} else {
			all = append(all, parsed)
		}
	}
	return all
}

func readRedact(l *loader, s *Suite, n *source.Node) error {
	s.Redact = parseEach(l, n, "a pattern of redact", match.ParseRedaction)
	return nil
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
