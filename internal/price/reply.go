package price

import (
	"strings"

	"github.com/offbook-dev/offbook/kit/llm"
)

// CostOfReply prices a call whose request named the model asked and whose reply named answered.
// A suite's price for either wins. A table's price for asked counts only if answered is a version of it.
func (t *Table) CostOfReply(asked, answered string, usage llm.Usage) (usd float64, known bool) {
	_, ownAsked := t.own(asked)
	if _, ownAnswered := t.own(answered); ownAsked && !ownAnswered {
		return t.Cost(asked, usage)
	}
	if usd, known = t.Cost(answered, usage); known || asked == "" || !strings.HasPrefix(answered, asked) {
		return usd, known
	}
	return t.Cost(asked, usage)
}
