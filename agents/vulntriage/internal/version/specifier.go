package version

import "strings"

func pythonTerm(sign, operand string) (Set, bool) {
	operand, isSeries := strings.CutSuffix(operand, ".*")
	p, ok := parsePEP440(operand)
	if !ok {
		return nil, false
	}
	span := Exactly(p.version())
	if isSeries {
		span = pythonSeries(p.epoch, p.release)
	}
	switch sign {
	case "~=":
		if len(p.release) == 1 {
			return nil, false
		}
		return Set{{span.From, pythonSeries(p.epoch, p.release[:len(p.release)-1]).To}}, true
	case "^", "~":
		return Set{{span.From, pythonSeries(p.epoch, p.release[:held(sign, p.release)]).To}}, true
	case "<":
		// <2.0 does not allow 2.0rc1.
		if p.pre == "" && p.dev == "" {
			p.dev = number("0").key()
			span.From = Below(p.version())
		}
	case ">":
		// >2.0 does not allow 2.0.post1.
		if p.post == "" && p.dev == "" {
			p.post = greatest
			span.To = Above(p.version())
		}
	}
	return compared(sign, span)
}

// pythonSeries holds all versions that begin with these numbers.
func pythonSeries(epoch number, release []number) Span {
	return Span{Below(firstOf(epoch, release)), Below(firstOf(epoch, following(release)))}
}
