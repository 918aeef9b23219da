package reach

import (
	"testing"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

func TestRules(t *testing.T) {
	const yes, no, unsure = finding.Reachable, finding.NotReachable, finding.Unsure
	for name, c := range map[string]struct {
		grounds
		verdict finding.Verdict
		rule    finding.Rule
	}{
		"a resolved use":                {grounds{used: true, imported: true, named: true}, yes, finding.SymbolUsed},
		"a use outranks every doubt":    {grounds{used: true, dev: true, malware: true, unseen: NotParsed, touched: Escapes}, yes, finding.SymbolUsed},
		"for development":               {grounds{dev: true}, no, finding.DevOnly},
		"for development, but imported": {grounds{dev: true, imported: true}, unsure, NoSymbols},
		"for development, in doubt":     {grounds{dev: true, unseen: DynamicImport}, unsure, DynamicImport},
		"not imported":                  {grounds{named: true, prose: true}, no, finding.NotImported},
		"a framework may load it":       {grounds{unseen: MayBeLoaded}, unsure, MayBeLoaded},
		"malware for development":       {grounds{malware: true, dev: true}, unsure, Malware},
		"malware that is not imported":  {grounds{malware: true}, unsure, Malware},
		"malware with an unused symbol": {grounds{malware: true, imported: true, named: true, inside: sourceClears}, unsure, Malware},
		"no symbol":                     {grounds{imported: true, inside: sourceClears}, unsure, NoSymbols},
		"a field's symbol is unused":    {grounds{imported: true, named: true}, no, finding.SymbolUnused},
		"a field's symbol is called":    {grounds{imported: true, named: true, inside: sourceMayCall}, unsure, MayBeCalledFrom},
		"it escapes":                    {grounds{imported: true, named: true, touched: Escapes, unseen: Indirect}, unsure, Escapes},
		"an importer was not analysed":  {grounds{imported: true, named: true, unseen: Indirect, inside: sourceClears}, unsure, Indirect},
		"prose without the source":      {grounds{imported: true, named: true, prose: true}, unsure, NeedsSource},
		"prose, and a call inside":      {grounds{imported: true, named: true, prose: true, inside: sourceMayCall}, unsure, MayBeCalledFrom},
		"there may be more symbols":     {grounds{imported: true, named: true, incomplete: true, inside: sourceClears}, unsure, OpenList},
		"prose, and no call inside":     {grounds{imported: true, named: true, prose: true, inside: sourceClears}, no, finding.SymbolUnused},
	} {
		if verdict, rule := decide(c.grounds); verdict != c.verdict || rule != c.rule {
			t.Errorf("%s: got %s by %s, want %s by %s", name, verdict, rule, c.verdict, c.rule)
		}
	}
}
