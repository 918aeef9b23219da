package sse

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// MaxEventSize is the most bytes that a Reader accepts for one event.
// Generated images, which come as one event, take a few MiB.
const MaxEventSize = 64 << 20

// ErrTooLarge is returned for an event past MaxEventSize.
var ErrTooLarge = fmt.Errorf("an event of the stream is larger than %d MiB", MaxEventSize>>20)

// Reader reads events as they arrive.
type Reader struct {
	source  *bufio.Reader
	limit   int
	afterCR bool // the last line ended with CR, so an LF that follows belongs to it
}

// NewReader returns a Reader of the stream in source.
func NewReader(source io.Reader) *Reader {
	return &Reader{source: bufio.NewReader(source), limit: MaxEventSize}
}

// Next returns the next event that has data, as soon as its blank line has
// arrived, or io.EOF. Like Split, it also returns a last unterminated event.
func (r *Reader) Next() (Event, error) {
	var block []byte
	for {
		before := len(block)
		var err error
		block, err = r.appendLine(block)
		if err != nil && !errors.Is(err, io.EOF) {
			return Event{}, err
		}
		if err == nil && len(block) > before {
			block = append(block, '\n')
			continue
		}
		if event, ok := Parse(block); ok {
			return event, nil
		}
		if err != nil {
			return Event{}, err
		}
		block = block[:0]
	}
}

// appendLine appends one line, without its ending.
func (r *Reader) appendLine(block []byte) ([]byte, error) {
	for {
		if _, err := r.source.Peek(1); err != nil {
			return block, err
		}
		// Peek and Discard cannot fail within what is buffered.
		buffered, _ := r.source.Peek(r.source.Buffered())
		if r.afterCR {
			if r.afterCR = false; buffered[0] == '\n' {
				_, _ = r.source.Discard(1)
				continue
			}
		}
		end := lineEnd(buffered)
		line := buffered
		if end >= 0 {
			line, r.afterCR = buffered[:end], buffered[end] == '\r'
		}
		if len(block)+len(line) > r.limit {
			return nil, ErrTooLarge
		}
		block = append(block, line...)
		if end >= 0 {
			_, _ = r.source.Discard(end + 1)
			return block, nil
		}
		_, _ = r.source.Discard(len(line))
	}
}
