package sse

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

var streams = []struct {
	name, body string
	blocks     int
	events     []string
}{
	{"empty", "", 0, nil},
	{"LF", "data: a\n\nevent: e\ndata: b\n\n", 2, []string{"=a", "e=b"}},
	{"CRLF", "data: a\r\n\r\ndata: b\r\n\r\n", 2, []string{"=a", "=b"}},
	{"CR", "data: a\r\rdata: b\r\r", 2, []string{"=a", "=b"}},
	{"mixed endings", "data: a\r\n\ndata: b\n\r\n", 2, []string{"=a", "=b"}},
	{"unterminated", "data: a\n\ndata: b", 2, []string{"=a", "=b"}},
	{"comments and other fields", ": hi\n\nid: 1\nretry: 5\n:x\ndata: a\n\n", 2, []string{"=a"}},
	{"several lines", "data: a\ndata\ndata:  b\n\n", 1, []string{"=a\n\n b"}},
	{"BOM and no space", "\ufeffdata:a:b\n\n", 1, []string{"=a:b"}},
	{"a name alone", "event: e\n\ndata: a\n\n", 2, []string{"=a"}},
	{"spare blank lines", "\n\ndata: a\n\n\n", 4, []string{"=a"}},
	{"long line", "data: " + strings.Repeat("x", 9000) + "\r\n\r\n", 1, []string{"=" + strings.Repeat("x", 9000)}},
}

func parseAll(body []byte) (events []string) {
	for _, block := range Split(body) {
		if event, ok := Parse(block); ok {
			events = append(events, event.Name+"="+string(event.Data))
		}
	}
	return events
}

func readAll(t *testing.T, source io.Reader) (events []string) {
	t.Helper()
	for reader := NewReader(source); ; {
		event, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return events
		} else if err != nil {
			t.Fatal(err)
		}
		events = append(events, event.Name+"="+string(event.Data))
	}
}

func TestSplitAndParse(t *testing.T) {
	for _, stream := range streams {
		if got := len(Split([]byte(stream.body))); got != stream.blocks {
			t.Errorf("%s: %d blocks, want %d", stream.name, got, stream.blocks)
		}
		if got := parseAll([]byte(stream.body)); !slices.Equal(got, stream.events) {
			t.Errorf("%s: events %q, want %q", stream.name, got, stream.events)
		}
	}
}

func TestReaderDoesNotWaitPastAnEvent(t *testing.T) {
	lost := errors.New("connection lost")
	for _, body := range []string{"data: a\n\n", "data: a\r\r", "data: a\r\n\r\ndata: half"} {
		reader := NewReader(io.MultiReader(strings.NewReader(body), iotest.ErrReader(lost)))
		if event, err := reader.Next(); err != nil || string(event.Data) != "a" {
			t.Errorf("%q: got %q, %v", body, event.Data, err)
		}
		if _, err := reader.Next(); !errors.Is(err, lost) {
			t.Errorf("%q: then %v, want the source's error", body, err)
		}
	}
}

func TestReaderLimitsEachEvent(t *testing.T) {
	for _, large := range []string{"data: " + strings.Repeat("x", 100), strings.Repeat("data: x\n", 100)} {
		reader := NewReader(strings.NewReader(strings.Repeat(": keep alive\n\n", 100) + "data: a\n\n" + large))
		reader.limit = 64
		if _, err := reader.Next(); err != nil {
			t.Fatal(err)
		}
		if _, err := reader.Next(); !errors.Is(err, ErrTooLarge) {
			t.Errorf("got %v, want ErrTooLarge", err)
		}
	}
}

func FuzzStream(f *testing.F) {
	for _, stream := range streams {
		f.Add([]byte(stream.body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		original := bytes.Clone(body)
		want := parseAll(body)
		if !bytes.Equal(bytes.Join(Split(body), nil), original) {
			t.Fatal("the blocks do not join to the input")
		}
		for _, source := range []io.Reader{bytes.NewReader(body), iotest.OneByteReader(bytes.NewReader(body))} {
			if got := readAll(t, source); !slices.Equal(got, want) {
				t.Fatalf("the reader gave %q, Split and Parse %q", got, want)
			}
		}
	})
}
