package reach

import "github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"

// The rules that give Unsure.
const (
	Malware         finding.Rule = "malware"
	NoSource        finding.Rule = "no_source"
	NotParsed       finding.Rule = "not_parsed"
	DynamicImport   finding.Rule = "dynamic_import"
	MayBeLoaded     finding.Rule = "may_be_loaded"
	UnknownName     finding.Rule = "unknown_import_name"
	NoEdges         finding.Rule = "no_edges"
	Indirect        finding.Rule = "indirect"
	NoSymbols       finding.Rule = "no_symbols"
	OpenList        finding.Rule = "symbols_incomplete"
	PossibleUse     finding.Rule = "possible_use"
	ComputedAccess  finding.Rule = "computed_access"
	Escapes         finding.Rule = "escapes"
	NeedsSource     finding.Rule = "needs_source"
	MayBeCalledFrom finding.Rule = "called_inside"
	Interrupted     finding.Rule = "interrupted"
)

// grounds is what the analysis found out about one question.
type grounds struct {
	malware, dev bool
	// used is set if shipped code has a resolved use of a symbol that is not doubtful.
	used bool
	// imported is set if shipped code imports the package, itself or through a dependency.
	imported bool
	// unseen is why some code that may load the package was not analysed.
	unseen finding.Rule
	// named is set if the advisory has a symbol that is not doubtful, and prose if such a one is from its text.
	named, prose bool
	// incomplete is set if the advisory suggests that there are more.
	incomplete bool
	// touched is how the code that was analysed may come to a symbol.
	touched finding.Rule
	// inside is what the package's own source shows.
	inside insight
}

type insight int

const (
	sourceUnread insight = iota
	sourceMayCall
	sourceClears
)

// decide holds all the rules: nothing else gives a verdict.
func decide(g grounds) (finding.Verdict, finding.Rule) {
	if g.used {
		return finding.Reachable, finding.SymbolUsed
	}
	if g.malware {
		return finding.Unsure, Malware
	}
	if !g.imported && g.unseen == "" {
		if g.dev {
			return finding.NotReachable, finding.DevOnly
		}
		return finding.NotReachable, finding.NotImported
	}
	if g.imported && !g.named {
		return finding.Unsure, NoSymbols
	}
	if g.touched != "" {
		return finding.Unsure, g.touched
	}
	if g.unseen != "" {
		return finding.Unsure, g.unseen
	}
	if g.inside == sourceMayCall {
		return finding.Unsure, MayBeCalledFrom
	}
	if g.incomplete {
		return finding.Unsure, OpenList
	}
	if g.prose && g.inside != sourceClears {
		return finding.Unsure, NeedsSource
	}
	return finding.NotReachable, finding.SymbolUnused
}
