//go:build unix

package process

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
)

// mostUnread is more than a pipe holds, and keeps catchUp from chasing a program that never stops.
const mostUnread = 1 << 20

// copyFrom lets Take read the pipe too. Otherwise a program's last words could
// still be on their way when its answer, on another pipe, had arrived.
func (t *Tail) copyFrom(r io.Reader) error {
	file, ok := r.(*os.File)
	if !ok {
		_, err := io.Copy(t, r)
		return err
	}
	conn, err := file.SyscallConn()
	if err != nil {
		return err
	}
	pipe := &pipeReader{tail: t, chunk: make([]byte, tailSize)}
	t.mu.Lock()
	t.catchUp = func() { _ = conn.Control(pipe.catchUp) } // A closed pipe has nothing more.
	t.mu.Unlock()

	for err == nil {
		closedErr := conn.Read(func(fd uintptr) (ready bool) {
			_, err = pipe.read(fd)
			return !errors.Is(err, syscall.EAGAIN)
		})
		if closedErr != nil {
			return closedErr
		}
	}
	return err
}

// pipeReader moves each chunk under a lock, so that none is ever between the pipe and the tail.
type pipeReader struct {
	mu    sync.Mutex
	tail  *Tail
	chunk []byte
}

func (p *pipeReader) read(fd uintptr) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch n, err := syscall.Read(int(fd), p.chunk); {
	case errors.Is(err, syscall.EINTR):
		return 0, nil
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	default:
		return p.tail.Write(p.chunk[:n])
	}
}

func (p *pipeReader) catchUp(fd uintptr) {
	for total := 0; total < mostUnread; {
		n, err := p.read(fd)
		if err != nil {
			return
		}
		total += n
	}
}
