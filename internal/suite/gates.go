package suite

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/metric"
	"github.com/offbook-dev/offbook/internal/source"
)

func gateKeys() keys[metric.Gates] {
	return keys[metric.Gates]{
		{"drop", func(_ *loader, g *metric.Gates, n *source.Node) (err error) {
			if g.Drop, err = share(n, "drop"); err == nil && (g.Drop == 0 || g.Drop >= 1) {
				return n.Pos.Errorf("drop must be between 0 and 1, such as 0.02 or 2%%")
			}
			return err
		}},
		{"must_pass", readMustPass},
		{"cost_increase", func(_ *loader, g *metric.Gates, n *source.Node) error {
			if g.CostIncrease = nil; isOff(n) {
				return nil
			}
			increase, err := share(n, "cost_increase")
			if g.CostIncrease, g.CostRequired = &increase, true; err == nil && n.Kind == source.Number && increase >= 5 {
				return n.Pos.Errorf("cost_increase %s would allow %g%% more; write %[1]s%% or %[2]g%%, whichever you mean", n.Raw, 100*increase)
			}
			return err
		}},
		{"p95_seconds", func(_ *loader, g *metric.Gates, n *source.Node) error {
			if g.P95Seconds = nil; isOff(n) {
				return nil
			}
			return optionalAmount(&g.P95Seconds, n, "p95_seconds")
		}},
	}
}

func readGates(l *loader, s *Suite, n *source.Node) error {
	gateKeys().read(l, "gates", n, &s.Gates)
	return nil
}

func isOff(n *source.Node) bool { return n.Raw == "false" || n.Raw == "off" }

// share reads 0.5 or 50%.
func share(n *source.Node, what string) (float64, error) {
	number, isPercent := strings.CutSuffix(n.Raw, "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(value >= 0 && value < 1e9) {
		return 0, n.Pos.Errorf("%s must be a share, such as 0.5 or 50%%", what)
	}
	if isPercent {
		value /= 100
	}
	return value, nil
}

// readMustPass is read after the cases, since a tag that none has would guard nothing.
func readMustPass(l *loader, g *metric.Gates, n *source.Node) error {
	if g.MustPass = []string{}; isOff(n) {
		return nil
	}
	places := placesOf([]*Suite{l.suite}, func(c *Case) []string { return c.Tags })
	for _, item := range oneOrMany(n) {
		var tag string
		if err := word(&tag, item, "a tag"); err != nil {
			return err
		}
		if _, used := places[tag]; !used && l.faults.count == 0 {
			return item.Pos.Errorf("no case has the tag %q; %s", tag, source.Suggest(tag, slices.Sorted(maps.Keys(places))))
		}
		g.MustPass = append(g.MustPass, tag)
	}
	return nil
}
