package check

import (
	"fmt"
	"math"

	"github.com/offbook-dev/offbook/internal/source"
)

const timesSchema = `{"description": "An exact count, or a range. The default is at least once.", "anyOf": [
	{"type": "integer", "minimum": 0},
	{"type": "object", "minProperties": 1, "additionalProperties": false, "properties": {
		"min": {"description": "The fewest calls.", "type": "integer", "minimum": 0},
		"max": {"description": "The most calls.", "type": "integer", "minimum": 0}}}]}`

const unlimited = math.MaxInt

// times is how often something may happen.
type times struct{ least, most int }

// parseTimes reads a count, or {min, max}. A nil node is at least once.
func parseTimes(n *source.Node) (times, error) {
	if n == nil {
		return times{1, unlimited}, nil
	}
	if n.Kind != source.Map {
		count, err := n.Count("times")
		return times{count, count}, err
	}
	t := times{0, unlimited}
	err := n.Only("times", "min", "max")
	if least := n.Get("min"); err == nil && least != nil {
		t.least, err = least.Count("min")
	}
	if most := n.Get("max"); err == nil && most != nil {
		t.most, err = most.Count("max")
	}
	switch {
	case err != nil:
		return t, err
	case t.least > t.most:
		return t, n.Pos.Errorf("times has a min of %d, which is above its max of %d", t.least, t.most)
	case t == times{0, unlimited}:
		return t, n.Pos.Errorf("times allows any count, so it cannot fail; give it a max, or a min above 0")
	}
	return t, nil
}

func (t times) String() string {
	switch {
	case t.most == 0:
		return "never"
	case t.least == t.most:
		return "exactly " + often(t.least)
	case t.most == unlimited:
		return "at least " + often(t.least)
	case t.least == 0:
		return "at most " + often(t.most)
	}
	return fmt.Sprintf("%d to %d times", t.least, t.most)
}

func often(count int) string {
	if count == 1 {
		return "once"
	}
	return fmt.Sprintf("%d times", count)
}
