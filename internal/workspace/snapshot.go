package workspace

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/offbook-dev/offbook/internal/trace"
)

const (
	// longestText is the most of one file that is compared by lines, or given to a check.
	longestText = 1 << 20
	// mostKept bounds the changed text that one snapshot holds.
	mostKept = 32 << 20
)

// byProducts are the names of what tools leave behind as they work.
var byProducts = map[string]bool{
	".git": true, ".hg": true, ".svn": true, ".jj": true, ".DS_Store": true,
	"__pycache__": true, ".pytest_cache": true, ".mypy_cache": true, ".ruff_cache": true,
}

// Unwatched reports whether a clean path or pattern lies where no change is looked for.
func Unwatched(name string, ignore []Glob) bool {
	return MatchAny(ignore, name) || slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return byProducts[part] })
}

// Snapshot is the files and links of the workspace at one moment, by path.
type Snapshot map[string]*state

type state struct {
	mode fs.FileMode
	size int64
	sum  digest
	// data is a link's target, or a file's bytes. It is nil for a file that is as it was copied, or is too long.
	data       []byte
	unreadable bool
}

// Snapshot reads every file that is not ignored, since a time and a size can stay the same through a change.
func (f *Folders) Snapshot(ignore []Glob) (Snapshot, error) {
	snapshot := Snapshot{}
	root, err := f.openRoot()
	if errors.Is(err, fs.ErrNotExist) {
		return snapshot, nil
	} else if err != nil {
		return nil, err
	}
	defer root.Close()
	w := walk{copied: f.copied, ignore: ignore, snapshot: snapshot}
	if err := w.folder(root, ""); err != nil {
		return nil, fmt.Errorf("cannot find the changes to the workspace: %w; list what does not matter under `workspace.ignore`", err)
	}
	return snapshot, nil
}

// openRoot follows no link out, even one that has taken the workspace's own place.
func (f *Folders) openRoot() (*os.Root, error) {
	parent, err := os.OpenRoot(filepath.Dir(f.Workspace))
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	return parent.OpenRoot(filepath.Base(f.Workspace))
}

type walk struct {
	copied   map[string]digest
	ignore   []Glob
	snapshot Snapshot
	size     tally
	kept     int
	buffer   bytes.Buffer
}

func (w *walk) folder(dir *os.Root, prefix string) error {
	entries, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(prefix, entry.Name())
		if byProducts[entry.Name()] || MatchAny(w.ignore, name) {
			continue
		}
		// An agent that is still running may remove a file of its own meanwhile.
		if err := w.entry(dir, entry.Name(), name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (w *walk) entry(dir *os.Root, base, name string) error {
	info, err := dir.Lstat(base)
	if err == nil {
		err = w.size.add(info)
	}
	if err != nil {
		return err
	}
	found := &state{mode: info.Mode()}
	switch {
	case info.IsDir():
		var inner *os.Root
		if inner, err = dir.OpenRoot(base); err == nil {
			defer inner.Close()
			return w.folder(inner, name)
		}
	case info.Mode()&fs.ModeSymlink != 0:
		var target string
		target, err = dir.Readlink(base)
		found.data, found.sum = []byte(target), sha256.Sum256([]byte(target))
	case info.Mode().IsRegular():
		err = w.read(dir, base, name, found)
	}
	if found.unreadable = errors.Is(err, fs.ErrPermission); err != nil && !found.unreadable {
		return err
	}
	w.snapshot[name] = found
	return nil
}

func (w *walk) read(dir *os.Root, base, name string, into *state) error {
	file, err := dir.OpenFile(base, os.O_RDONLY|noWait, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	w.buffer.Reset()
	if into.size, err = w.buffer.ReadFrom(io.LimitReader(file, longestText+1)); err != nil {
		return err
	}
	if into.size > longestText {
		hash := sha256.New()
		into.size, err = io.Copy(hash, io.MultiReader(&w.buffer, io.LimitReader(file, mostBytes)))
		into.sum = digest(hash.Sum(nil))
		return err
	}
	if into.sum = sha256.Sum256(w.buffer.Bytes()); into.sum != w.copied[name] && w.kept < mostKept {
		into.data, w.kept = append([]byte{}, w.buffer.Bytes()...), w.kept+w.buffer.Len()
	}
	return nil
}

// Read returns what a clean path holds now, even if it is ignored. It follows no link out of the workspace.
func (f *Folders) Read(name string) trace.FileContent {
	content := trace.FileContent{Path: name, Exists: true}
	data, err := f.read(name)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		content.Exists = false
	case err != nil:
		if inner, ok := errors.AsType[*fs.PathError](err); ok {
			err = fmt.Errorf("cannot be read: %w", inner.Err)
		}
		content.Unread = err.Error()
	case !isText(data):
		content.Unread = "is not UTF-8 text"
	default:
		content.Text = string(data)
	}
	return content
}

func (f *Folders) read(name string) ([]byte, error) {
	root, err := f.openRoot()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return readText(root, name)
}

func readText(root *os.Root, name string) ([]byte, error) {
	file, err := root.OpenFile(filepath.FromSlash(name), os.O_RDONLY|noWait, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.New("is not a file")
	}
	data, err := io.ReadAll(io.LimitReader(file, longestText+1))
	if len(data) > longestText {
		return nil, fmt.Errorf("is longer than %d MiB", longestText>>20)
	}
	return data, err
}

func isText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }
