package policy

import (
	"bytes"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// Expect is what a caller requires of an artifact. Product, Version and Revision must be set.
// What the other fields leave out rests on the digest alone, unless they say otherwise.
type Expect struct {
	// Product, Version and Revision are those of the running build. Revision is a whole git commit id.
	Product, Version, Revision string

	// Modes are the kinds of evidence to accept: "live", "replay" (recorded replies), "script" (a scripted
	// model), "canned" (tool results from the suite) and "given" (answers graded as they stand).
	// If there are none, only live evidence is accepted.
	Modes []string

	// Holdout is the digest of the locked split, as `offbook lock` prints it.
	Holdout string
	// Datasets, Judges, Sources and Grants must each be exactly the artifact's, in any order, unless
	// they are nil. A data set is named by its digest, a judge by its id, and a source by its path.
	Datasets, Judges, Sources, Grants []string

	// Floors are the least that the artifact's floors may be, and Ceilings the most that its
	// ceilings may be. A metric of the holdout goes by its name, and any other by DATASET:NAME.
	Floors, Ceilings map[string]float64
	// CaughtBy are checks, such as "judge", that must each have caught a canary of the holdout.
	CaughtBy []string

	// Files holds the cited sources, each of at most 64 MiB. Without it an artifact that cites any is refused.
	// In UTF-8 text, CRLF and a byte order mark do not count as changes.
	Files fs.FS
}

const mostSourceBytes = 64 << 20

func (want *Expect) compare(a *artifact, f *faults) {
	same := func(what, got, wanted string) {
		f.require(wanted != "", "the caller gave no %s to expect", what)
		f.require(wanted == "" || got == wanted, "the artifact is for the %s %q, not %q", what, got, wanted)
	}
	same("product", a.Product.Name, want.Product)
	same("version", a.Product.Version, want.Version)
	same("revision", a.Product.Revision, strings.ToLower(want.Revision))
	if want.Holdout != "" {
		same("holdout", a.Holdout.SHA256, plainDigest(want.Holdout))
	}
	sameSet(f, "data set", each(a.Datasets, func(e evidence) string { return e.SHA256 }), each(want.Datasets, plainDigest))
	sameSet(f, "judge", each(a.Judges, func(j judge) string { return j.ID }), each(want.Judges, plainDigest))
	sameSet(f, "source", each(a.Sources, func(s source) string { return s.Path }), want.Sources)
	sameSet(f, "grant", a.Grants, want.Grants)
	want.compareModes(a, f)
	want.compareBounds(a, f)
	for _, check := range want.CaughtBy {
		caught := slices.ContainsFunc(a.Holdout.Canaries, func(c canary) bool { return slices.Contains(c.CaughtBy, check) })
		f.require(caught, "the check %q caught no canary of the holdout", check)
	}
	for _, s := range a.Sources {
		want.compareSource(s, f)
	}
}

// each keeps nil as nil.
func each[T any](items []T, name func(T) string) []string {
	if items == nil {
		return nil
	}
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}

func sameSet(f *faults, what string, got, wanted []string) {
	if wanted == nil {
		return
	}
	for _, name := range got {
		f.require(slices.Contains(wanted, name), "the artifact has the %s %q, which is not expected", what, name)
	}
	for _, name := range wanted {
		f.require(slices.Contains(got, name), "the artifact lacks the %s %q", what, name)
	}
}

func (want *Expect) compareModes(a *artifact, f *faults) {
	accepted := want.Modes
	if len(accepted) == 0 {
		accepted = []string{"live"}
	}
	for _, mode := range accepted {
		f.require(slices.Contains(modes, mode), "the caller accepts the unknown mode %q; choose from %s", mode, strings.Join(modes, ", "))
	}
	for _, e := range append([]evidence{a.Holdout}, a.Datasets...) {
		for _, mode := range e.Modes {
			f.require(slices.Contains(accepted, mode), "the evidence of %q has the mode %q, and the caller accepts only %q", e.Name, mode, accepted)
		}
	}
}

func (want *Expect) compareBounds(a *artifact, f *faults) {
	metrics := map[string]metric{}
	for _, e := range a.Datasets {
		for _, m := range e.Metrics {
			metrics[e.Name+":"+m.Name] = m
		}
	}
	for _, m := range a.Holdout.Metrics {
		metrics[m.Name] = m
	}
	for _, name := range slices.Sorted(maps.Keys(want.Floors)) {
		floor := metrics[name].Floor
		f.require(floor != nil && *floor >= want.Floors[name], "the artifact does not hold %q to a floor of %v or more", name, want.Floors[name])
	}
	for _, name := range slices.Sorted(maps.Keys(want.Ceilings)) {
		ceiling := metrics[name].Ceiling
		f.require(ceiling != nil && *ceiling <= want.Ceilings[name], "the artifact does not hold %q to a ceiling of %v or less", name, want.Ceilings[name])
	}
}

func (want *Expect) compareSource(s source, f *faults) {
	if want.Files == nil {
		f.require(false, "the artifact cites %q, and the caller gave no files to find it in", s.Path)
		return
	}
	info, err := fs.Stat(want.Files, s.Path)
	var data []byte
	if err == nil {
		data, err = readAtMost(info, mostSourceBytes, func() (fs.File, error) { return want.Files.Open(s.Path) })
	}
	if err != nil {
		f.require(false, "the source %q cannot be read: %q", s.Path, err)
		return
	}
	if utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		data = plainText(data)
	}
	f.require(digestOf(data) == s.SHA256, "the source %q has changed since it was cited", s.Path)
}
