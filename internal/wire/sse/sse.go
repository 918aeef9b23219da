// Package sse reads server-sent events, as the HTML standard defines them.
package sse

import (
	"bytes"
	"slices"
)

// Event is one event of a stream.
type Event struct {
	Name string // empty if the event has no event: line
	Data []byte
}

var bom = []byte("\xef\xbb\xbf")

// Split cuts a stream into its raw blocks, each with its own terminating blank
// line. Joined, they are exactly the input: a last unterminated block is returned too.
func Split(body []byte) [][]byte {
	var blocks [][]byte
	for len(body) > 0 {
		rest := body
		for len(rest) > 0 {
			var line []byte
			if line, rest = cutLine(rest); len(line) == 0 {
				break
			}
		}
		size := len(body) - len(rest)
		blocks = append(blocks, body[:size:size])
		body = rest
	}
	return blocks
}

// Parse reads one raw block. It reports false if the block has no data.
// The event's data may share the block's memory.
func Parse(block []byte) (event Event, ok bool) {
	block = bytes.TrimPrefix(block, bom)
	for len(block) > 0 {
		var line []byte
		line, block = cutLine(block)
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			event.Name = string(value)
		case "data":
			if ok {
				event.Data = append(append(event.Data, '\n'), value...)
			} else {
				// With no spare capacity, a further line cannot overwrite the block.
				event.Data, ok = slices.Clip(value), true
			}
		}
	}
	return event, ok
}

// cutLine cuts at the first LF, CRLF or CR.
func cutLine(text []byte) (line, rest []byte) {
	end := lineEnd(text)
	switch {
	case end < 0:
		return text, nil
	case bytes.HasPrefix(text[end:], []byte("\r\n")):
		return text[:end], text[end+2:]
	default:
		return text[:end], text[end+1:]
	}
}

// lineEnd finds the first CR or LF. It looks in windows, so that a stream
// with only one of the two is not searched to its end for every line.
func lineEnd(text []byte) int {
	const window = 512
	for start := 0; start < len(text); start += window {
		part := text[start:min(start+window, len(text))]
		end := bytes.IndexByte(part, '\n')
		if end >= 0 {
			part = part[:end]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			end = cr
		}
		if end >= 0 {
			return start + end
		}
	}
	return -1
}
