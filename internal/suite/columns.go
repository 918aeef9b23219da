package suite

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/source"
)

// columns decides what the headers of a table, or the fields of a record, stand for.
type columns struct {
	// suite and file hold the vars that the suite and the case file use.
	suite, file mentions
	isTable     bool
}

// known reports whether a cell is a name that a header would hold.
func (c columns) known(header string) bool {
	lower := strings.ToLower(header)
	_, used := c.suite.spelling(header)
	return used || caseKeys().has(lower) || strings.HasPrefix(lower, varPrefix)
}

// resolve returns the key of a case, or vars.NAME, for each header.
func (c columns) resolve(headers []source.Field) ([]string, error) {
	names, lowered := make([]string, len(headers)), make([]string, len(headers))
	for i, header := range headers {
		names[i] = strings.TrimSpace(header.Key)
		lowered[i] = strings.ToLower(names[i])
	}
	resolved := make([]string, len(headers))
	taken := map[string]string{}
	for i, name := range names {
		switch pos := headers[i].Pos; {
		case caseKeys().has(lowered[i]):
			resolved[i] = lowered[i]
		case strings.HasPrefix(lowered[i], varPrefix):
			resolved[i] = varPrefix + c.varName(name[len(varPrefix):], names)
		default:
			if err := c.checkVar(pos, name, lowered); err != nil {
				return nil, err
			}
			resolved[i] = varPrefix + c.varName(name, names)
		}
		if other, twice := taken[resolved[i]]; twice {
			return nil, headers[i].Pos.Errorf("%q and %q would both be %s; rename or remove one", other, name, resolved[i])
		}
		taken[resolved[i]] = name
	}
	return resolved, nil
}

// checkVar refuses a name that was more likely meant as something else than a var.
func (c columns) checkVar(pos source.Pos, name string, siblings []string) error {
	noun, lower := "key", strings.ToLower(name)
	if c.isTable {
		noun = "column"
	}
	refuse := func(advice string) error {
		return pos.Errorf("unknown %s %q; %s If it is a var, name it %q", noun, name, advice, varPrefix+name)
	}
	if _, used := c.spelling(name); used {
		return nil
	}
	for _, key := range caseKeys().names() {
		// Beside `input`, `input2` is no typo. Checks that go unread are too costly to risk.
		if source.OneEditApart(lower, key) && (key == "checks" || !slices.Contains(siblings, key)) {
			return refuse(source.Suggest(lower, []string{key}))
		}
	}
	switch {
	case c.isTable:
	case otherToolsKeys[lower] == "checks":
		return refuse(`did you mean "checks"?`)
	case slices.Contains(check.Names(), lower):
		return refuse("a check goes in the list under `checks`.")
	case slices.Contains(siblings, "vars"):
		return refuse("this case has its vars under `vars`.")
	}
	return nil
}

func (c columns) spelling(name string) (string, bool) {
	if spelt, used := c.suite.spelling(name); used {
		return spelt, true
	}
	return c.file.spelling(name)
}

// varName spells a var as the suite does, or else takes off the capitals that a spreadsheet's header has.
func (c columns) varName(name string, siblings []string) string {
	if spelt, used := c.spelling(name); used && (spelt == name || !slices.Contains(siblings, spelt)) {
		return spelt
	}
	first, size := utf8.DecodeRuneInString(name)
	switch {
	case !c.isTable || !unicode.IsUpper(first):
		return name
	case name == strings.ToUpper(name) && slices.ContainsFunc(siblings, startsLower):
		return name // SKU beside input is meant
	case name != strings.ToUpper(name) && !strings.ContainsAny(name, " _-"):
		return string(unicode.ToLower(first)) + name[size:] // CustomerId
	}
	return strings.ToLower(name)
}

func startsLower(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return unicode.IsLower(first)
}
