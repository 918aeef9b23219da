//go:build unix

package process

import (
	"os"
	"runtime"
	"strconv"
	"testing"
)

func TestTakeHasAllThatWasWrittenBeforeIt(t *testing.T) {
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer closeAll(read, write)
	var tail Tail
	go func() { _ = tail.Fill(read) }()
	_, _ = write.WriteString("started")
	for tail.Take() == "" {
		runtime.Gosched()
	}
	for i := range 1000 {
		_, _ = write.WriteString(strconv.Itoa(i))
		if got := tail.Take(); got != strconv.Itoa(i) {
			t.Fatalf("after writing %d, got %q", i, got)
		}
	}
}
