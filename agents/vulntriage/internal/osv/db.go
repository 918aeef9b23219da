package osv

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

// DB is a folder of exports. It is safe for concurrent use.
type DB struct {
	dir      string
	archives map[finding.Ecosystem]*archive
	// packages maps a packageKey to a function that reads its flaws once.
	packages sync.Map
}

type packageKey struct {
	ecosystem finding.Ecosystem
	name      string
}

// DefaultDir is where the database is kept unless the user names a folder.
func DefaultDir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no default folder for the database (%w); name one with --db", err)
	}
	return filepath.Join(cache, "vulntriage", "db"), nil
}

func archivePath(dir string, ecosystem finding.Ecosystem) string {
	return filepath.Join(dir, string(ecosystem), "all.zip")
}

// Open checks and indexes the exports of those ecosystems in dir, which it only reads. The caller must Close it.
func Open(dir string, ecosystems ...finding.Ecosystem) (*DB, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("there is no advisory database in %s; run `vulntriage db update`, or name one with --db", dir)
	}
	db := &DB{dir: dir, archives: map[finding.Ecosystem]*archive{}}
	for _, ecosystem := range ecosystems {
		if db.archives[ecosystem] != nil {
			continue
		}
		path := archivePath(dir, ecosystem)
		a, err := openArchive(path, ecosystem)
		if err != nil {
			db.Close()
			if errors.Is(err, fs.ErrNotExist) {
				return nil, fmt.Errorf("the database has no advisories for %s: %s is missing; run `vulntriage db update`", ecosystem, path)
			}
			return nil, fmt.Errorf("%s: %w; run `vulntriage db update`", path, err)
		}
		db.archives[ecosystem] = a
	}
	return db, nil
}

// Close releases the files.
func (db *DB) Close() {
	for _, a := range db.archives {
		a.file.Close()
	}
}

// AsOf is when the export's records were last changed. If they do not say, it is when they were packed,
// and DatedByArchive reports so. It is zero if neither is known.
func (db *DB) AsOf(ecosystem finding.Ecosystem) time.Time {
	a := db.archives[ecosystem]
	if a == nil {
		return time.Time{}
	}
	if db.DatedByArchive(ecosystem) {
		return a.packed()
	}
	return a.index.asOf(time.Now())
}

// DatedByArchive reports whether the export's records have no dates that can be believed.
func (db *DB) DatedByArchive(ecosystem finding.Ecosystem) bool {
	a := db.archives[ecosystem]
	return a != nil && a.index.asOf(time.Now()).IsZero()
}

// Count is the number of the export's records that concern its ecosystem and are not withdrawn.
func (db *DB) Count(ecosystem finding.Ecosystem) int {
	if a := db.archives[ecosystem]; a != nil {
		return a.index.Live
	}
	return 0
}

// flaws decodes only the records that name the package.
func (db *DB) flaws(ecosystem finding.Ecosystem, name string) ([]*flaw, error) {
	a := db.archives[ecosystem]
	if a == nil {
		return nil, fmt.Errorf("the advisories for %s were not opened", ecosystem)
	}
	key := packageKey{ecosystem, normalName(ecosystem, name)}
	entries := a.index.entriesOf(key.name)
	if len(entries) == 0 {
		return nil, nil
	}
	read, _ := db.packages.LoadOrStore(key, sync.OnceValues(func() ([]*flaw, error) {
		records, err := a.decode(entries)
		if err != nil {
			return nil, fmt.Errorf("%s: %w; run `vulntriage db update`", archivePath(db.dir, ecosystem), err)
		}
		return merge(key, records), nil
	}))
	return read.(func() ([]*flaw, error))()
}

var separators = regexp.MustCompile(`[-_.]+`)

func normalName(ecosystem finding.Ecosystem, name string) string {
	if ecosystem == finding.PyPI {
		return separators.ReplaceAllString(strings.ToLower(name), "-")
	}
	return name
}
