//go:build !windows

package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// noWait keeps a pipe that stands in a file's place from blocking its reader.
const noWait = syscall.O_NONBLOCK

func create(path string, mode fs.FileMode, fill func(io.Writer) error) error {
	// A process that another case forks now would hold the file open, and running it would fail as "text file busy".
	if mode&0o111 != 0 {
		syscall.ForkLock.RLock()
		defer syscall.ForkLock.RUnlock()
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(fill(file), file.Close())
}

func setLinkTime(path string) error {
	at := unix.NsecToTimeval(fixedTime.UnixNano())
	return unix.Lutimes(path, []unix.Timeval{at, at})
}
