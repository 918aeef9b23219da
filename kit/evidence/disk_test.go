//go:build linux || darwin

package evidence

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestOnDiskNothingOutsideIsReadAndNoPipeIsOpened(t *testing.T) {
	outer := t.TempDir()
	dir := filepath.Join(outer, "repo")
	if err := errors.Join(
		os.Mkdir(dir, 0o700),
		os.WriteFile(filepath.Join(outer, "outside"), []byte("hello"), 0o600),
		os.WriteFile(filepath.Join(dir, "plain"), []byte("hello"), 0o600),
		os.Symlink("plain", filepath.Join(dir, "inside")),
		os.Symlink("../outside", filepath.Join(dir, "relative")),
		os.Symlink(filepath.Join(outer, "outside"), filepath.Join(dir, "absolute")),
		os.Symlink("..", filepath.Join(dir, "parent")),
		os.Symlink("pipe", filepath.Join(dir, "topipe")),
		syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	// This one claims to be a ReadLinkFS, but its Lstat follows links.
	sub, err := fs.Sub(struct{ fs.FS }{os.DirFS(outer)}, "repo")
	if err != nil {
		t.Fatal(err)
	}
	for _, system := range []struct {
		name           string
		fs             fs.FS
		inside, topipe error
	}{
		{"DirFS", os.DirFS(dir), nil, ErrNotRegular},
		{"Root", root.FS(), nil, ErrNotRegular},
		{"wrapped", struct{ fs.FS }{os.DirFS(dir)}, ErrOutside, ErrOutside},
		{"Sub of wrapped", sub, ErrOutside, ErrOutside},
	} {
		t.Run(system.name, func(t *testing.T) {
			for name, want := range map[string]error{
				"plain": nil, "inside": system.inside, "relative": ErrOutside, "absolute": ErrOutside,
				"parent/outside": ErrOutside, "parent/repo/plain": ErrOutside,
				"pipe": ErrNotRegular, "pipe/x": ErrNoFile, "topipe": system.topipe,
			} {
				c := Citation{File: name, Line: 1, Quote: "hello"}
				expect(t, c, Validate(system.fs, c), want, "")
			}
		})
	}
}
