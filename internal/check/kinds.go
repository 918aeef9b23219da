package check

import "github.com/offbook-dev/offbook/internal/source"

// kind is one sort of check.
type kind struct {
	name  string
	parse func(p parser, value *source.Node) (rule, error)
}

// kinds is a function because the rules that hold other checks refer back to it.
func kinds() []kind {
	return []kind{
		{"equals", parseEquals},
		{"contains", parseContains},
		{"icontains", parseIContains},
		{"regex", parseRegex},
		{"not", parseNot},
		{"any", parseAny},
		{"all", parseAll},
		{"budget", parseBudget},
	}
}

// Names lists the keys of all checks.
func Names() []string {
	var names []string
	for _, kind := range kinds() {
		names = append(names, kind.name)
	}
	return names
}
