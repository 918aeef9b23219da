//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestCasesTakeTurnsAtAServiceThatRunsByItself(t *testing.T) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	gateway := free.Addr().String()
	var inside atomic.Int32
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if inside.Add(1) > 1 {
			t.Error("two cases were in the service at once")
		}
		defer inside.Add(-1)
		_, _ = io.WriteString(w, post(t, "http://"+gateway, "hi"))
	}))
	defer service.Close()

	var text strings.Builder
	fmt.Fprintf(&text, "version: 1\nagent: {url: %q, listen: %q, answer: choices.0.message.content}\ncases:\n", service.URL, gateway)
	for i := range 30 {
		fmt.Fprintf(&text, "  - {input: q%d, script: [{say: a%[1]d}], checks: [{equals: a%[1]d}, {budget: {model_calls: 1}}]}\n", i)
	}
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "a.offbook.yaml"), []byte(text.String()), 0o666))
	free.Close()
	if out, err := offbook(t, dir, "test", "-j", "8").Output(); err != nil || !strings.Contains(string(out), "ran one at a time") {
		t.Errorf("%v\n%s", err, out)
	}
}
