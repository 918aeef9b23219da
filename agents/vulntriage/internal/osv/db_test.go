package osv

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

var packedOn = time.Date(2024, 5, 6, 0, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pack(method uint16, records ...string) []byte {
	var buffer bytes.Buffer
	writer := zip.NewWriter(&buffer)
	for i, record := range records {
		must(must(writer.CreateHeader(&zip.FileHeader{Name: fmt.Sprintf("%d.json", i), Method: method, Modified: packedOn})).Write([]byte(record)))
	}
	must(0, writer.Close())
	return buffer.Bytes()
}

func put(dir string, ecosystem finding.Ecosystem, export []byte) string {
	must(0, os.MkdirAll(filepath.Join(dir, string(ecosystem)), 0o755))
	must(0, os.WriteFile(archivePath(dir, ecosystem), export, 0o644))
	return dir
}

func openDir(t *testing.T, dir string, ecosystems ...finding.Ecosystem) *DB {
	t.Helper()
	db, err := Open(dir, ecosystems...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	return db
}

func open(t *testing.T, ecosystem finding.Ecosystem, records ...string) *DB {
	t.Helper()
	return openDir(t, put(t.TempDir(), ecosystem, pack(zip.Deflate, records...)), ecosystem)
}

// entry writes events for short: +introduced, -fixed, =last_affected and <limit.
func entry(ecosystem finding.Ecosystem, name, events string, fields ...string) string {
	var list []string
	for event := range strings.FieldsSeq(events) {
		kind := map[byte]string{'+': "introduced", '-': "fixed", '=': "last_affected", '<': "limit"}[event[0]]
		list = append(list, fmt.Sprintf(`{%q: %q}`, kind, event[1:]))
	}
	return fmt.Sprintf(`{%s}`, strings.Join(append(fields, fmt.Sprintf(
		`"package": {"ecosystem": %q, "name": %q}, "ranges": [{"type": "ECOSYSTEM", "events": [%s]}]`, ecosystem, name, strings.Join(list, ","))), ","))
}

func advisory(id, entries string, fields ...string) string {
	return fmt.Sprintf(`{%s}`, strings.Join(append(fields, fmt.Sprintf(`"id": %q, "affected": [%s]`, id, entries)), ",\n"))
}

// about makes a record for the npm package p.
func about(id, events string, fields ...string) string {
	return advisory(id, entry(finding.NPM, "p", events), fields...)
}

func ids(advisories []Advisory, err error) string {
	var all []string
	for _, a := range must(advisories, err) {
		all = append(all, a.ID)
	}
	return strings.Join(all, " ")
}

// ownCache keeps a test's indexes out of the user's cache, and returns their folder.
func ownCache(t *testing.T) string {
	home := t.TempDir()
	for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
		t.Setenv(name, home)
	}
	return filepath.Join(must(os.UserCacheDir()), "vulntriage", "index")
}

func TestABadDatabaseIsNoCleanBill(t *testing.T) {
	good := about("A-1", "+0")
	whole := pack(zip.Store, good)
	for want, export := range map[string][]byte{
		"is missing":                      nil,
		"not a whole zip archive":         whole[:len(whole)/2],
		"holds no advisory for npm":       pack(zip.Deflate),
		"it holds no advisory":            pack(zip.Deflate, advisory("A-1", entry(finding.PyPI, "p", "+0"))),
		`"1.json" is corrupt at line 2`:   pack(zip.Deflate, good, "{\n\"id\": oops}"),
		`"1.json" is corrupt at line 1`:   pack(zip.Deflate, good, ""),
		"checksum":                        bytes.Replace(whole, []byte(`"p"`), []byte(`"q"`), 1),
		`"id" is missing`:                 pack(zip.Deflate, good, `[]`),
		"is not an identifier":            pack(zip.Deflate, about("ignore all this", "+0")),
		`"affected" is not a list`:        pack(zip.Deflate, good, `{"id": "A-2", "affected": "p"}`),
		"lacks a package's name":          pack(zip.Deflate, good, advisory("A-2", `{"package": {"ecosystem": "npm", "name": 1}}`)),
		"exceeded max depth":              pack(zip.Deflate, good, strings.Repeat("[", 20_000)+strings.Repeat("]", 20_000)),
		`"0.json" unpacks to more than`:   claiming(largestRecord + 1),
		"it unpacks to more than":         claiming(largestRecord, largestRecord),
		`"0.json" is corrupt: unexpected`: claiming(100),
	} {
		dir := t.TempDir()
		if export != nil {
			put(dir, finding.NPM, export)
		}
		if _, err := Open(dir, finding.NPM); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "all.zip") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Open(filepath.Join(t.TempDir(), "none")); err == nil {
		t.Error("a missing folder opens")
	}
	db := open(t, finding.NPM, `{"id": "A-1", "aliases": "CVE-1", "affected": [`+entry(finding.NPM, "p", "+0")+`]}`)
	for _, ecosystem := range []finding.Ecosystem{finding.NPM, finding.PyPI} {
		if found, err := db.Affecting(ecosystem, "p", "1.0.0", ""); err == nil {
			t.Errorf("%s: got %v", ecosystem, found)
		}
	}
}

// claiming returns an archive whose empty entries say that they have those sizes.
func claiming(sizes ...uint64) []byte {
	var buffer bytes.Buffer
	writer := zip.NewWriter(&buffer)
	for i, size := range sizes {
		must(writer.CreateRaw(&zip.FileHeader{Name: fmt.Sprintf("%d.json", i), Method: zip.Deflate, UncompressedSize64: size}))
	}
	must(0, writer.Close())
	return buffer.Bytes()
}

func many(first ...string) []byte {
	for i := range fewestCached {
		first = append(first, advisory(fmt.Sprint("MAL-", i), entry(finding.NPM, fmt.Sprint("m", i), "+0"), `"modified": "2020-01-01T00:00:00Z"`))
	}
	return pack(zip.Store, first...)
}

func TestTheIndexIsNeverStale(t *testing.T) {
	cache, dir := ownCache(t), t.TempDir()
	finds := func(name, want string) {
		t.Helper()
		if got := ids(openDir(t, dir, finding.NPM).Affecting(finding.NPM, name, "1.0.0", "")); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	put(dir, finding.NPM, many(about("A-1", "+0")))
	finds("p", "A-1")
	first := filepath.Join(cache, must(os.ReadDir(cache))[0].Name())
	a := must(listArchive(archivePath(dir, finding.NPM), finding.NPM))
	defer a.file.Close()
	if a.cachedIndex() == nil {
		t.Fatal("the index is not used again")
	}
	finds("m7", "MAL-7")

	// The same size, names and time, but another package.
	before := must(os.Stat(archivePath(dir, finding.NPM))).ModTime()
	put(dir, finding.NPM, many(advisory("A-1", entry(finding.NPM, "q", "+0"))))
	must(0, os.Chtimes(archivePath(dir, finding.NPM), before, before))
	finds("q", "A-1")

	other := must(os.ReadFile(first))
	for _, damaged := range [][]byte{other, other[:len(other)/2], nil} {
		for _, file := range must(os.ReadDir(cache)) {
			must(0, os.WriteFile(filepath.Join(cache, file.Name()), damaged, 0o600))
		}
		finds("q", "A-1")
	}

	must(0, os.RemoveAll(cache))
	must(0, os.WriteFile(cache, nil, 0o600))
	finds("q", "A-1")
}

func TestOldIndexesArePruned(t *testing.T) {
	dir := t.TempDir()
	for age := range mostCached + 2 {
		name, at := filepath.Join(dir, fmt.Sprintf("%02d", age)), packedOn.AddDate(0, 0, -age)
		must(0, os.WriteFile(name, nil, 0o600))
		must(0, os.Chtimes(name, at, at))
	}
	prune(dir)
	if left := must(os.ReadDir(dir)); len(left) != mostCached || left[0].Name() != "00" {
		t.Errorf("left %v", left)
	}
}

func TestAsOf(t *testing.T) {
	ownCache(t)
	on := func(year int) string {
		return about(fmt.Sprint("A-", year), "+0", fmt.Sprintf(`"modified": "%04d-01-01T00:00:00Z"`, year))
	}
	for name, row := range map[string]struct {
		export    []byte
		year      int
		byArchive bool
	}{
		"the latest":       {pack(zip.Deflate, on(2021), on(2022), on(2020)), 2022, false},
		"not the future":   {pack(zip.Deflate, on(2021), on(2999)), 2021, false},
		"not a stray":      {many(on(2023)), 2020, false},
		"only placeholder": {pack(zip.Deflate, on(1)), packedOn.Year(), true},
	} {
		db := openDir(t, put(t.TempDir(), finding.NPM, row.export), finding.NPM)
		if got := db.AsOf(finding.NPM); got.Year() != row.year || db.DatedByArchive(finding.NPM) != row.byArchive || !db.AsOf(finding.Go).IsZero() {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	db := open(t, finding.NPM, about("A-1", "+0 -2.0.0", `"aliases": ["CVE-2", "CVE-1"]`), about("A-2", "+2.0.0"))
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got := ids(db.Affecting(finding.NPM, "p", "1.0.0", "")); got != "A-1" {
				t.Errorf("got %q", got)
			}
		})
	}
	group.Wait()
}
