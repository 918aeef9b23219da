package lock

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/run"
	"github.com/offbook-dev/offbook/internal/source"
)

// CheckBaseline returns an error if the run at path is locked and has changed. It looks for locks
// in the folders above the run, and trusts nothing in the run itself, which may have been replaced.
func CheckBaseline(path string) error {
	absolute, err := filepath.Abs(runFile(path))
	if err != nil {
		return err
	}
	spellings := []string{absolute}
	if resolved, err := filepath.EvalSymlinks(absolute); err == nil && resolved != absolute {
		spellings = append(spellings, resolved)
	}
	for _, spelling := range spellings {
		for dir, below := filepath.Dir(spelling), ""; dir != below; dir, below = filepath.Dir(dir), dir {
			if err := checkLocksIn(dir, runFile(path)); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkLocksIn(dir, runPath string) error {
	entries, _ := os.ReadDir(dir) // No suite is found in a folder that cannot be listed.
	for _, entry := range entries {
		// Editors and macOS leave .#NAME and ._NAME beside a file.
		if !strings.HasSuffix(entry.Name(), extension) || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		f, err := read(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		for key := range f.Baselines {
			if sameFile(filepath.Join(dir, filepath.FromSlash(key)), runPath) {
				if err := f.checkBaseline(key, runPath); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// runFile returns the file of a run that is named by its folder, even one that is gone.
func runFile(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() || err != nil && !strings.EqualFold(filepath.Ext(path), ".json") {
		return filepath.Join(path, run.FileName)
	}
	return path
}

func (f *file) checkBaseline(key, runPath string) error {
	switch digest, err := run.Digest(runPath); {
	case errors.Is(err, fs.ErrNotExist):
		return Drift{fmt.Errorf("%s: this baseline is locked in %s, and is gone; restore it, or unlock it with `offbook lock SUITE --baseline RUN --remove`", runPath, f.path)}
	case err != nil:
		return err
	case digest != f.Baselines[key]:
		return Drift{fmt.Errorf("%s: this baseline has changed since it was locked in %s; restore it, or accept it with `offbook lock SUITE --baseline RUN --accept`", runPath, f.path)}
	}
	return nil
}

// baselineKey returns a run's path from the suite's folder.
func (l *Lock) baselineKey(path string) (string, error) {
	dir, dirErr := filepath.Abs(l.suite.Dir)
	file, fileErr := filepath.Abs(runFile(path))
	if err := errors.Join(dirErr, fileErr); err != nil {
		return "", err
	}
	key, err := filepath.Rel(dir, file)
	if err != nil || !filepath.IsLocal(key) {
		return "", fmt.Errorf("%s: a baseline must be under its suite's folder, %s, where `offbook compare` finds the lock; move it there", path, dir)
	}
	return filepath.ToSlash(key), nil
}

// PinBaseline locks a run. One that is locked and has changed needs accept, and then accepted says so.
func (l *Lock) PinBaseline(path string, accept bool) (pin Pin, accepted, err error) {
	key, err := l.baselineKey(path)
	if err != nil {
		return Pin{}, nil, err
	}
	old, path := l.file.Baselines[key], runFile(path)
	if old != "" && !accept {
		return l.baselinePin(key), nil, l.file.checkBaseline(key, path)
	}
	reader, err := run.Open(path)
	if err != nil {
		return Pin{}, nil, err
	}
	reader.Close()
	if reader.Header.Interrupted {
		return Pin{}, nil, fmt.Errorf("%s: the run was interrupted, so it is no baseline; run it again", path)
	}
	if l.file.Baselines[key], err = run.Digest(path); err != nil {
		return Pin{}, nil, err
	}
	if old != "" && old != l.file.Baselines[key] {
		accepted = fmt.Errorf("%s: the baseline has changed", path)
	}
	return l.baselinePin(key), accepted, l.file.write()
}

// RemoveBaseline unlocks a run, which need not exist.
func (l *Lock) RemoveBaseline(path string) (Pin, error) {
	key, err := l.baselineKey(path)
	if err != nil {
		return Pin{}, err
	}
	if l.file.Baselines[key] == "" {
		return Pin{}, source.Pos{File: l.suite.Path}.Errorf("the baseline %q is not locked; %s", key, source.Suggest(key, slices.Sorted(maps.Keys(l.file.Baselines))))
	}
	pin := l.baselinePin(key)
	delete(l.file.Baselines, key)
	return pin, l.file.write()
}
