package process

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
)

const (
	tailSize  = 32 << 10
	maxStderr = 256 << 20
	// longestSecret is more than any key that a cut could split.
	longestSecret = 8 << 10
)

var errStderrFlood = fmt.Errorf("printed more than %d MiB to stderr", maxStderr>>20)

// Tail keeps the end of a program's stderr. It is safe for concurrent use.
type Tail struct {
	mu    sync.Mutex
	kept  []byte
	total int
	// catchUp, if set, reads what is still in the pipe.
	catchUp func()
}

// Fill reads r to its end. It fails only if too much arrives between two calls of Take.
func (t *Tail) Fill(r io.Reader) error {
	if err := t.copyFrom(r); errors.Is(err, errStderrFlood) {
		return err
	}
	return nil
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p...)
	if len(t.kept) > 2*tailSize {
		t.kept = append(t.kept[:0], t.kept[len(t.kept)-tailSize:]...)
	}
	if t.total += len(p); t.total > maxStderr {
		return len(p), errStderrFlood
	}
	return len(p), nil
}

// Take returns what the program has written since the last call.
func (t *Tail) Take() string {
	t.mu.Lock()
	catchUp := t.catchUp
	t.mu.Unlock()
	if catchUp != nil {
		catchUp()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	kept, cut := t.kept, t.total > tailSize
	t.kept, t.total = nil, 0
	if !cut {
		return string(kept)
	}
	// Half a key would slip past redaction, so the line that was cut goes.
	kept = kept[len(kept)-tailSize:]
	start := bytes.IndexByte(kept[:longestSecret], '\n')
	if start < 0 {
		start = longestSecret + bytes.IndexAny(kept[longestSecret:], " \t\n\",")
	}
	return "…\n" + string(kept[start+1:])
}
