package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Limits on a workspace, before the agent runs and after.
const (
	mostEntries = 200_000
	mostBytes   = 2 << 30
)

// fixedTime is the time of all that is copied, so that a listing is the same in every run.
var fixedTime = time.Date(2020, time.January, 1, 12, 0, 0, 0, time.UTC)

type digest [sha256.Size]byte

// tally refuses a tree that is past the limits.
type tally struct{ entries, bytes int64 }

func (t *tally) add(info fs.FileInfo) error {
	if t.entries++; t.entries > mostEntries {
		return fmt.Errorf("it holds more than %d files and folders", mostEntries)
	}
	if info.Mode().IsRegular() {
		t.bytes += info.Size()
	}
	if t.bytes > mostBytes {
		return fmt.Errorf("it holds more than %d GiB", mostBytes>>30)
	}
	return nil
}

// CheckOriginal returns an error unless path is a folder.
func CheckOriginal(path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no folder %s; the path is relative to the suite", path)
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is a file; name the folder that holds it", path)
	}
	return nil
}

// Copy makes the workspace. It leaves out the runs and cassettes that Offbook may be writing meanwhile.
func (f *Folders) Copy(ctx context.Context, original string) (err error) {
	if err := CheckOriginal(original); err != nil {
		return err
	}
	if f.original, err = realPath(original); err != nil {
		return err
	}
	if f.Workspace, err = f.makeTemporary(filepath.Base(f.original)); err != nil {
		return err
	}
	if _, inside := within(f.original, f.Workspace); inside {
		return fmt.Errorf("%s holds the folder for temporary files, so it would hold its own copy; name a smaller folder", original)
	}
	items, err := f.list(ctx)
	if err != nil {
		return fmt.Errorf("cannot copy %s: %w", original, err)
	}
	f.copied = make(map[string]digest, len(items))
	buffer := make([]byte, 64<<10)
	for _, item := range items[1:] {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := f.copyItem(item, buffer); err != nil {
			return fmt.Errorf("cannot copy %s: %w", filepath.Join(original, item.path), err)
		}
	}
	// A folder gets its mode and time last, since filling it needs the one and changes the other.
	for _, item := range slices.Backward(items) {
		if err := settle(filepath.Join(f.Workspace, item.path), item.mode); err != nil {
			return err
		}
	}
	return nil
}

type item struct {
	path string
	mode fs.FileMode
}

// list returns the original and all that is in it, each folder before what it holds.
func (f *Folders) list(ctx context.Context) (items []item, err error) {
	var size tally
	err = filepath.WalkDir(f.original, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if name := entry.Name(); entry.IsDir() && path != f.original &&
			(name == ".offbook" || strings.HasSuffix(name, ".cassettes") && filepath.Dir(path) == f.SuiteDir) {
			return fs.SkipDir
		}
		if entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 { // a socket or pipe, such as git's daemon leaves
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if err := size.add(info); err != nil {
			return fmt.Errorf("%w; name a smaller folder", err)
		}
		relative, _ := within(f.original, path)
		items = append(items, item{relative, info.Mode()})
		return context.Cause(ctx)
	})
	return items, err
}

func (f *Folders) copyItem(it item, buffer []byte) error {
	from, to := filepath.Join(f.original, it.path), filepath.Join(f.Workspace, it.path)
	switch {
	case it.mode.IsDir():
		return os.Mkdir(to, 0o700)
	case it.mode&fs.ModeSymlink != 0:
		target, err := f.linkTarget(it.path)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case filepath.Base(it.path) == ".git":
		if err := checkGitFile(from, it.path); err != nil {
			return err
		}
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	hash := sha256.New()
	err = create(to, it.mode, func(out io.Writer) error {
		_, err := io.CopyBuffer(io.MultiWriter(out, hash), struct{ io.Reader }{in}, buffer)
		return err
	})
	f.copied[filepath.ToSlash(it.path)] = digest(hash.Sum(nil))
	return err
}

func settle(path string, mode fs.FileMode) error {
	if mode&fs.ModeSymlink != 0 {
		return setLinkTime(path)
	}
	return errors.Join(os.Chtimes(path, fixedTime, fixedTime), os.Chmod(path, mode.Perm()))
}

// linkTarget returns where a link leads in the copy, which is never to the original.
// Of links out, through which the agent would change real files unseen, only a virtual environment's to its interpreter is kept.
func (f *Folders) linkTarget(link string) (string, error) {
	path := filepath.Join(f.original, link)
	target, err := os.Readlink(path)
	if err != nil {
		return "", err
	}
	end := target
	if !filepath.IsAbs(target) {
		end = filepath.Dir(path) + string(filepath.Separator) + target // Join would take out a .. that follows a link.
	}
	end = resolveExisting(end)
	inCopy, inside := within(f.original, end)
	staysInside := !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(filepath.Dir(link), target))
	info, err := os.Stat(end)
	switch isFile := err == nil && !info.IsDir(); {
	case inside && !staysInside:
		return filepath.Rel(filepath.Dir(link), inCopy)
	case inside, isFile && (staysInside || filepath.IsAbs(target) && isInterpreter(path, info)):
		return target, nil
	}
	return "", fmt.Errorf("it is a link to %s, outside the workspace; put what it leads to in its place, or remove it", target)
}

func isInterpreter(link string, target fs.FileInfo) bool {
	return target.Mode()&0o111 != 0 && exists(filepath.Join(filepath.Dir(link), "..", "pyvenv.cfg"))
}

// resolveExisting follows the links in as much of an absolute path as exists.
func resolveExisting(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if path = filepath.Clean(path); filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(resolveExisting(filepath.Dir(path)), filepath.Base(path))
}

// checkGitFile refuses the .git of a worktree or submodule, through which a commit would reach the real repository.
func checkGitFile(path, relative string) error {
	text, err := os.ReadFile(path)
	dir, isPointer := strings.CutPrefix(strings.TrimSpace(string(text)), "gitdir: ")
	if isPointer && (filepath.IsAbs(dir) || !filepath.IsLocal(filepath.Join(filepath.Dir(relative), dir))) {
		return fmt.Errorf("it points git at %s, outside the workspace; use a plain clone, or remove it and run `git init` in before_each", dir)
	}
	return err
}
