package process

import "io"

// copyFrom sets no catchUp, since a pipe on Windows cannot be read without waiting.
func (t *Tail) copyFrom(r io.Reader) error {
	_, err := io.Copy(t, r)
	return err
}
