package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
)

const noWait = 0

func create(path string, _ fs.FileMode, fill func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(fill(file), file.Close())
}

// setLinkTime leaves the time alone, as the os package would set the target's.
func setLinkTime(string) error { return nil }
