package osv

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
	"github.com/offbook-dev/offbook/agents/vulntriage/internal/version"
)

const (
	caveatUnreadable = "The package's version or range cannot be read, so it may be one that is affected."
	caveatGuessed    = "The advisory's range is faulty, and was read as widely as it may be meant."
	caveatSilent     = "The advisory names no version, so all are taken to be affected."
	caveatCustom     = "The advisory's versions are not those of a Go module, so all are taken to be affected."
)

// A query is what is known of a package's version: the version, the set that it is in, or nothing.
type query struct {
	text    string
	exact   *version.Version
	allowed version.Set
	unread  bool
}

func newQuery(ecosystem finding.Ecosystem, exact, declaredRange string) query {
	if exact == "" {
		if allowed, err := version.ParseRange(ecosystem, declaredRange); err == nil && len(allowed) > 0 {
			return query{allowed: allowed}
		}
	} else if v, err := version.Parse(ecosystem, exact); err == nil {
		return query{exact: &v}
	}
	return query{text: exact, allowed: version.All(), unread: true}
}

func (q query) meets(set version.Set) bool {
	if q.exact != nil {
		return set.Contains(*q.exact)
	}
	return len(set.Intersect(q.allowed)) > 0
}

// Affecting returns the advisories that affect the version or, if that is empty, any version in the declared range,
// sorted by id. If it cannot read them, it returns all of the package's, each with a Caveat.
func (db *DB) Affecting(ecosystem finding.Ecosystem, name, exact, declaredRange string) ([]Advisory, error) {
	flaws, err := db.flaws(ecosystem, name)
	if len(flaws) == 0 {
		return nil, err
	}
	q := newQuery(ecosystem, exact, declaredRange)
	var found []Advisory
	for _, f := range flaws {
		if hits, caveat := f.match(q); len(hits) > 0 {
			advisory := f.describe(hits)
			advisory.Caveat, advisory.Fixed = caveat, f.fixFor(q)
			found = append(found, advisory)
		}
	}
	return found, nil
}

// match returns the extents that the query meets.
func (f *flaw) match(q query) (hits []*extent, caveat string) {
	// A record that names no version gives way to a duplicate that does.
	if !slices.ContainsFunc(f.extents, func(x *extent) bool { return !x.silent }) {
		return f.extents, caveatSilent
	}
	certain := false
	for _, x := range f.extents {
		doubt := ""
		switch {
		case q.unread && slices.Contains(x.oddVersions, q.text):
		case q.meets(x.stated):
			if q.unread {
				doubt = caveatUnreadable
			} else if len(x.fixes) == 0 && gjson.GetBytes(x.entry.Specific, "custom_ranges").Exists() {
				doubt = caveatCustom
			}
		case q.meets(x.guessed) || len(x.stated) == 0 && q.meets(x.aroundOddVersions(f.ecosystem)):
			doubt = caveatGuessed
		default:
			continue
		}
		hits, caveat, certain = append(hits, x), cmp.Or(caveat, doubt), certain || doubt == ""
	}
	if certain {
		return hits, ""
	}
	return hits, caveat
}

func (x *extent) aroundOddVersions(ecosystem finding.Ecosystem) (set version.Set) {
	for _, text := range x.oddVersions {
		set = append(set, version.Around(ecosystem, text))
	}
	return set
}

func (f *flaw) affects(v version.Version) bool {
	hits, _ := f.match(query{exact: &v})
	return len(hits) > 0
}

// fixFor returns the least fixed version above all that the query allows and the flaw affects.
func (f *flaw) fixFor(q query) string {
	floor := version.Bottom
	if q.exact != nil {
		floor = version.Above(*q.exact)
	}
	for _, x := range f.extents {
		for _, span := range slices.Concat(x.stated, x.guessed).Intersect(q.allowed) {
			floor = slices.MaxFunc([]version.Cut{floor, span.To}, version.Cut.Compare)
		}
	}
	for _, fix := range fixesFrom(floor, f) {
		if !f.affects(fix) {
			return fix.String()
		}
	}
	return ""
}

// fixesFrom returns the versions above floor that the records call fixed, sorted. No others are known to exist.
func fixesFrom(floor version.Cut, flaws ...*flaw) (fixes []version.Version) {
	for _, f := range flaws {
		for _, x := range f.extents {
			fixes = append(fixes, x.fixes...)
		}
	}
	fixes = slices.DeleteFunc(fixes, func(v version.Version) bool { return version.Below(v).Compare(floor) < 0 })
	slices.SortStableFunc(fixes, version.Version.Compare)
	return slices.Compact(fixes)
}

// LeastFix returns the least later version that the advisories with those ids or aliases do not affect. It prefers
// one that no advisory affects, then one that brings no new advisory, and never returns malware.
// It reports false if there is none, or if the version or an id is not known.
func (db *DB) LeastFix(ecosystem finding.Ecosystem, name, current string, ids []string) (string, bool) {
	flaws, _ := db.flaws(ecosystem, name)
	from, err := version.Parse(ecosystem, current)
	if err != nil {
		return "", false
	}
	barred := map[*flaw]bool{}
	for _, id := range ids {
		known := false
		for _, f := range flaws {
			if f.id() == id || slices.Contains(f.aliases, id) {
				barred[f], known = true, true
			}
		}
		if !known {
			return "", false
		}
	}
	const clean, oldFlaws, newFlaws, unusable = 0, 1, 2, 3
	best, bestGrade := "", unusable
	for _, fix := range fixesFrom(version.Above(from), flaws...) {
		grade := clean
		for _, f := range flaws {
			switch {
			case grade >= bestGrade || !f.affects(fix):
			case barred[f] || f.isMalware():
				grade = unusable
			case !f.affects(from):
				grade = newFlaws
			default:
				grade = max(grade, oldFlaws)
			}
		}
		if grade < bestGrade {
			best, bestGrade = fix.String(), grade
		}
	}
	return best, best != ""
}
