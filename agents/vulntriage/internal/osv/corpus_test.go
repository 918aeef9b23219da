package osv

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

// Every record must be found at each bound and listed version that it calls affected, and not at its own Fixed.
func TestCorpusEveryRecordIsFound(t *testing.T) {
	corpus := os.Getenv("OFFBOOK_CORPUS")
	if corpus == "" {
		t.Skip("OFFBOOK_CORPUS does not name the folder that holds advisories/")
	}
	ownCache(t)
	dir := t.TempDir()
	if err := Update(t.Context(), dir, serve(t, http.FileServer(http.Dir(filepath.Join(corpus, "advisories")))), finding.Ecosystems, nil); err != nil {
		t.Fatal(err)
	}
	db := openDir(t, dir, finding.Ecosystems...)
	for ecosystem, a := range db.archives {
		checked := 0
		for _, posting := range a.index.Postings {
			r := must(a.decode([]uint32{uint32(posting)}))[0]
			for _, entry := range r.Affected {
				if entry.Package.Ecosystem != string(ecosystem) {
					continue
				}
				flaws := must(db.flaws(ecosystem, entry.Package.Name))
				i := slices.IndexFunc(flaws, func(f *flaw) bool { return f.id() == r.ID || slices.Contains(f.aliases, r.ID) })
				if i < 0 {
					t.Fatalf("%s is lost", r.ID)
				}
				for _, text := range affectedSamples(entry) {
					checked++
					q := newQuery(ecosystem, text, "")
					if hits, _ := flaws[i].match(q); len(hits) == 0 {
						t.Errorf("%s misses %s %s", r.ID, entry.Package.Name, text)
					}
					if fixed := flaws[i].fixFor(q); fixed != "" && flaws[i].affects(*newQuery(ecosystem, fixed, "").exact) {
						t.Errorf("%s affects its fix %s", r.ID, fixed)
					}
				}
			}
		}
		if checked == 0 {
			t.Errorf("%s: nothing was checked", ecosystem)
		}
	}
}

func affectedSamples(entry affected) (texts []string) {
	if n := len(entry.Versions); n > 0 {
		texts = []string{entry.Versions[0], entry.Versions[n-1]}
	}
	for _, r := range entry.Ranges {
		for _, e := range r.Events {
			isEmptyRange := slices.Contains(r.Events, event{Fixed: e.Introduced})
			if text := e.Introduced + e.LastAffected; r.Type != "GIT" && text != "" && text != "0" && !isEmptyRange {
				texts = append(texts, text)
			}
		}
	}
	return texts
}
