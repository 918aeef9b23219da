// Package osv reads OSV's exports, and says which advisories affect a package.
package osv

// Advisory is one flaw as it concerns one package, with its duplicates merged. All its text is untrusted.
type Advisory struct {
	ID string
	// Aliases are sorted, and hold the ids of the merged records too.
	Aliases          []string
	Summary, Details string
	// Severity is critical, high, medium or low, and empty if unknown. Score is CVSS's, or 0.
	Severity string
	Score    float64
	// Malware marks a release that is itself the attack.
	Malware bool
	// Fixed is the least later version that it does not affect, or empty if there is none.
	Fixed string
	// Symbols is empty if the advisory names none.
	Symbols []Symbol
	// SymbolsIncomplete is set if the text suggests that there are more than Symbols, as with "such as".
	// That none of them is used is then no reason to dismiss it.
	SymbolsIncomplete bool
	// Caveat is a sentence of ours, set if the match rests on a generous reading of a faulty record.
	Caveat string
}

// Symbol is a vulnerable function, method or class.
type Symbol struct {
	// Name is dotted, without the package's own name or brackets: template, Environment.from_string, utils.extract_zipped_paths.
	Name string
	// Package is the import path of a Go package. With no Name, all of it is vulnerable.
	Package string
	// GOOS and GOARCH, if set, are the only platforms on which it is vulnerable.
	GOOS, GOARCH []string
	// FromProse is set if it was found in the text, and not in a field.
	FromProse bool
	// InTemplate marks a filter or a tag, which templates use and code does not.
	InTemplate bool
	// Doubtful marks a name that the text only mentions, as in a proof of concept. It can rank a finding, and decide none.
	Doubtful bool
}
