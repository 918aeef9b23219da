package osv

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/version"
)

// A flaw is the records that describe one vulnerability of one package. The first gives it its id.
type flaw struct {
	packageKey
	records []*record
	aliases []string
	extents []*extent
	// The text is slow to read, and is read once however many lockfiles hold the package.
	isMalware func() bool
	prose     func() (found []Symbol, incomplete bool)
}

// merge returns the package's flaws, sorted by id. It drops what the records say of other packages.
func merge(key packageKey, records []*record) []*flaw {
	for _, r := range records {
		r.Affected = slices.DeleteFunc(r.Affected, func(a affected) bool {
			return a.Package.Ecosystem != string(key.ecosystem) || normalName(key.ecosystem, a.Package.Name) != key.name
		})
	}
	records = slices.DeleteFunc(records, func(r *record) bool { return len(r.Affected) == 0 })
	slices.SortStableFunc(records, byPreference)

	var flaws []*flaw
	owner := map[string]*flaw{}
	p := parser{key.ecosystem, map[string]version.Version{}}
	for _, group := range groupDuplicates(records) {
		f := &flaw{packageKey: key, records: group}
		f.isMalware = sync.OnceValue(func() bool { return slices.ContainsFunc(group, (*record).isMalware) })
		f.prose = sync.OnceValues(f.proseSymbols)
		for _, r := range group {
			owner[r.ID] = f
			f.aliases = append(f.aliases, r.names()...)
			for i := range r.Affected {
				f.extents = append(f.extents, p.extentOf(&r.Affected[i]))
			}
		}
		flaws = append(flaws, f)
	}
	for _, f := range flaws {
		// Accepting one flaw by its id must not accept another that lists it.
		f.aliases = slices.DeleteFunc(f.aliases, func(name string) bool { return name == f.id() || cmp.Or(owner[name], f) != f })
		slices.Sort(f.aliases)
		f.aliases = slices.Compact(f.aliases)
	}
	slices.SortFunc(flaws, func(a, b *flaw) int { return strings.Compare(a.id(), b.id()) })
	return flaws
}

func (f *flaw) id() string { return f.records[0].ID }

// byPreference puts first the databases whose records say the most.
func byPreference(a, b *record) int {
	rank := func(r *record) int { return -slices.Index([]string{"PYSEC", "GHSA", "GO"}, r.source()) }
	return cmp.Or(rank(a)-rank(b), strings.Compare(a.ID, b.ID))
}

// groupDuplicates joins records that share a name, also by way of a third, unless two of them may differ.
func groupDuplicates(records []*record) (groups [][]*record) {
	groupOf := map[*record]*[]*record{}
	named := map[string][]*record{}
	for _, r := range records {
		groupOf[r] = &[]*record{r}
		for _, name := range r.names() {
			for _, earlier := range named[name] {
				into, from := groupOf[earlier], groupOf[r]
				if into == from || !areOneFlaw(*into, *from) {
					continue
				}
				*into = append(*into, *from...)
				for _, moved := range *from {
					groupOf[moved] = into
				}
			}
			named[name] = append(named[name], r)
		}
	}
	for _, r := range records {
		group := *groupOf[r]
		if slices.SortStableFunc(group, byPreference); group[0] == r {
			groups = append(groups, group)
		}
	}
	return groups
}

func areOneFlaw(these, those []*record) bool {
	for _, a := range these {
		if slices.ContainsFunc(those, func(b *record) bool { return mayDiffer(a, b) }) {
			return false
		}
	}
	return true
}

// mayDiffer goes by CVEs, because a flaw and its incomplete fix often list each other as aliases.
func mayDiffer(a, b *record) bool {
	cves := func(names []string) int {
		slices.Sort(names)
		return len(slices.DeleteFunc(slices.Compact(names), func(name string) bool { return !strings.HasPrefix(name, "CVE-") }))
	}
	together := cves(append(a.names(), b.names()...))
	return a.ID != b.ID && together > 1 && (a.source() == b.source() || together > max(cves(a.names()), cves(b.names())))
}
