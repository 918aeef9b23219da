package github

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

// Checkout is where a folder is in git. Both fields are empty for one that is not in a repository.
type Checkout struct {
	// Prefix is the folder's path from the repository's root.
	Prefix string
	// Origin is the owner/name of the remote of that name.
	Origin string
}

var remoteName = regexp.MustCompile(`^(?:\w+://[^/]+/|[^/:]+:)([\w-]+/[\w.-]+?)(?:\.git)?/?\s*$`)

// FindCheckout looks in dir and the folders above it.
func FindCheckout(ctx context.Context, dir string) Checkout {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return Checkout{}
	}
	root := dir
	for ; !exists(filepath.Join(root, ".git")); root = filepath.Dir(root) {
		if root == filepath.Dir(root) {
			return Checkout{}
		}
	}
	prefix, _ := filepath.Rel(root, dir) // root is above dir
	checkout := Checkout{Prefix: filepath.ToSlash(prefix)}
	// Reading a setting runs no hook. Without git, or without the remote, the user names the repository.
	address, _ := exec.CommandContext(ctx, "git", "-C", root, "config", "--get", "remote.origin.url").Output()
	if m := remoteName.FindSubmatch(address); m != nil {
		checkout.Origin = string(m[1])
	}
	return checkout
}

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}
