package osv

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

var onlyNPM = []finding.Ecosystem{finding.NPM}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestUpdateSwapsInWhatItCan(t *testing.T) {
	dir := put(t.TempDir(), finding.NPM, pack(zip.Deflate, about("OLD-1", "+0")))
	during := openDir(t, dir, finding.NPM)
	export := pack(zip.Deflate, about("NEW-1", "+0"))
	mirror := serve(t, http.FileServer(http.Dir(put(t.TempDir(), finding.NPM, export))))
	var seen []Progress
	err := Update(t.Context(), dir, mirror+"/", []finding.Ecosystem{finding.Go, finding.NPM}, func(p Progress) { seen = append(seen, p) })
	if err == nil || !strings.Contains(err.Error(), "Go/all.zip: the server answered with status 404") {
		t.Errorf("got %v", err)
	}
	size := int64(len(export))
	if want := (Progress{finding.NPM, size, size, true, 1}); len(seen) != 2 || seen[0].Done || seen[1] != want {
		t.Errorf("progress: %v", seen)
	}
	for want, db := range map[string]*DB{"OLD-1": during, "NEW-1": openDir(t, dir, finding.NPM)} {
		if got := ids(db.Affecting(finding.NPM, "p", "1.0.0", "")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFailedUpdateChangesNothing(t *testing.T) {
	old := pack(zip.Deflate, about("OLD-1", "+0"))
	for want, row := range map[string]struct {
		body   []byte
		length int64
	}{
		"not a whole zip": {body: []byte("<html>")},
		"no advisory":     {body: pack(zip.Deflate)},
		"is corrupt":      {body: pack(zip.Deflate, about("NEW-1", "+0"), "{")},
		"broke off":       {body: old[:20], length: 1000},
		"more than":       {length: largestArchive + 1},
	} {
		dir := put(t.TempDir(), finding.NPM, old)
		err := Update(t.Context(), dir, serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if row.length > 0 {
				w.Header().Set("Content-Length", fmt.Sprint(row.length))
			}
			must(w.Write(row.body))
		})), onlyNPM, nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if left := must(os.ReadDir(filepath.Join(dir, "npm"))); len(left) != 1 || !bytes.Equal(must(os.ReadFile(archivePath(dir, finding.NPM))), old) {
			t.Errorf("%s: the folder changed: %v", want, left)
		}
	}
	if err := Update(t.Context(), t.TempDir(), "exports", onlyNPM, nil); err == nil {
		t.Error("an address with no host is taken")
	}
}

func TestUpdateCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	dir := t.TempDir()
	mirror := serve(t, http.FileServer(http.Dir(put(t.TempDir(), finding.NPM, pack(zip.Deflate, about("A-1", "+0"))))))
	err := Update(ctx, dir, mirror, onlyNPM, func(Progress) { cancel() })
	if left := must(os.ReadDir(filepath.Join(dir, "npm"))); !errors.Is(err, context.Canceled) || len(left) != 0 {
		t.Errorf("got %v, and left %v", err, left)
	}
}

type silence struct{}

func (silence) RoundTrip(request *http.Request) (*http.Response, error) {
	<-request.Context().Done()
	return nil, request.Context().Err()
}

func TestUpdateGivesUpOnASilentServer(t *testing.T) {
	http.DefaultClient.Transport = silence{}
	defer func() { http.DefaultClient.Transport = nil }()
	synctest.Test(t, func(t *testing.T) {
		if err := Update(t.Context(), t.TempDir(), "http://127.0.0.1", onlyNPM, nil); err == nil || !strings.Contains(err.Error(), "sent nothing") {
			t.Errorf("got %v", err)
		}
	})
}
