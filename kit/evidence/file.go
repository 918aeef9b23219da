package evidence

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileMiB = 16
	maxFile    = maxFileMiB << 20
	maxPath    = 4096
	maxLinks   = 40
)

// read returns the text of the regular file that name leads to.
func read(fsys fs.FS, name string) (string, error) {
	if fault := pathFault(name); fault != "" {
		return "", fmt.Errorf("%w: %s; give a path from the top of the source, such as dir/file.txt", ErrPath, fault)
	}
	name, err := resolve(fsys, ".", strings.Split(name, "/"), 0)
	if err != nil {
		return "", err
	}
	file, err := fsys.Open(name)
	if err != nil {
		return "", unreadable(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil {
		return "", unreadable(err)
	}
	if len(data) > maxFile {
		return "", fmt.Errorf("%w: the limit is %d MiB; cite another file", ErrTooLarge, maxFileMiB)
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", unreadable(err)
	}
	return string(data), nil
}

// pathFault says what is wrong with a cited path, in the same way on every system.
func pathFault(name string) string {
	switch {
	case name == "":
		return "it is empty"
	case len(name) > maxPath:
		return fmt.Sprintf("it is longer than %d bytes", maxPath)
	case !utf8.ValidString(name) || strings.Contains(name, "\x00"):
		return "it is not text"
	case strings.Contains(name, `\`):
		return "it has a backslash"
	case isAbsolute(name):
		return "it is absolute"
	case slices.Contains(strings.Split(name, "/"), ".."):
		return `it has ".."`
	}
	return ""
}

// isAbsolute takes a name that is not empty.
func isAbsolute(name string) bool { return path.IsAbs(name) || strings.HasPrefix(name[1:], ":/") }

// resolve walks from dir through parts, and returns the path, free of links, of
// the regular file at their end. It has followed so many links already.
func resolve(fsys fs.FS, dir string, parts []string, links int) (string, error) {
	for i, part := range parts {
		name, rest := path.Join(dir, part), parts[i+1:]
		if part == ".." && dir == "." {
			return "", fmt.Errorf("%w: it climbs above the top; cite a file inside", ErrOutside)
		}
		kind, err := kindOf(fsys, dir, part)
		if err != nil {
			return "", err
		}
		switch {
		case kind == fs.ModeDir:
			dir = name
		case kind == fs.ModeSymlink:
			target, err := linkTarget(fsys, name, links)
			if err != nil {
				return "", err
			}
			return resolve(fsys, dir, slices.Concat(target, rest), links+1)
		case len(rest) > 0:
			return "", fmt.Errorf("%w: the path goes on after a name that is not a folder", ErrNoFile)
		case kind.IsRegular():
			return name, nil
		default:
			return "", fmt.Errorf("%w: it is a pipe, a socket or a device; cite a text file", ErrNotRegular)
		}
	}
	return "", fmt.Errorf("%w: it is a folder; cite a file in it", ErrNotRegular)
}

// kindOf returns the type of an entry in dir. It does not ask fs.Lstat, which
// follows links on any file system that wraps another and hides that method.
func kindOf(fsys fs.FS, dir, name string) (fs.FileMode, error) {
	if name == "" || name == "." || name == ".." {
		return fs.ModeDir, nil
	}
	entries, err := fs.ReadDir(fsys, dir)
	if err != nil {
		return 0, unreadable(err)
	}
	for _, entry := range entries {
		if entry.Name() == name {
			return entry.Type(), nil
		}
	}
	return 0, fmt.Errorf("%w: check the path and its letter case", ErrNoFile)
}

func linkTarget(fsys fs.FS, name string, links int) ([]string, error) {
	if links == maxLinks {
		return nil, fmt.Errorf("%w: the path goes through more than %d symbolic links", ErrPath, maxLinks)
	}
	target, err := fs.ReadLink(fsys, name)
	if err != nil || target == "" {
		return nil, fmt.Errorf("%w: its target cannot be read; cite the file itself", ErrOutside)
	}
	target = filepath.ToSlash(target)
	if isAbsolute(target) {
		return nil, fmt.Errorf("%w: its target is absolute; cite a file inside", ErrOutside)
	}
	return strings.Split(target, "/"), nil
}

func unreadable(err error) error { return fmt.Errorf("%w: %w", ErrUnreadable, err) }
