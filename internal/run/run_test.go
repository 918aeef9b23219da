package run

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/gateway"
	"github.com/offbook-dev/offbook/internal/trace"
)

func readAll(path string) (header Header, cases []*Case, err error) {
	reader, err := Open(path)
	if err != nil {
		return header, nil, err
	}
	defer reader.Close()
	for {
		result, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return reader.Header, cases, nil
		} else if err != nil {
			return header, nil, err
		}
		cases = append(cases, result)
	}
}

func TestResultsAreSavedInTheirOrderNotAsTheyFinish(t *testing.T) {
	dir := t.TempDir()
	writer, err := Create(dir, 3)
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(
		writer.Add(2, &Case{Name: "c", Status: check.Passed}), writer.Add(0, &Case{Name: "a", Status: check.Failed}),
		writer.Add(1, &Case{Name: "b", Status: check.Passed, Notes: []string{"n"}}),
	)
	journal, _ := os.ReadFile(writer.journal.Name())
	if err != nil || strings.Count(string(journal), "\n") != 3 {
		t.Fatalf("a killed run would keep %q: %v", journal, err)
	}
	notable, err := writer.Finish(&Header{Mode: gateway.Replay}, false)
	header, cases, readErr := readAll(dir)
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	if header.Summary != (Summary{Passed: 2, Failed: 1}) || cases[0].Name+cases[1].Name+cases[2].Name != "abc" || [3]bool(notable) != [3]bool{true, true, false} {
		t.Errorf("got %+v, %v, %v", header, cases, notable)
	}
}

// The fixture is never regenerated: it stands for the runs that users have kept.
func TestVersion1(t *testing.T) {
	header, cases, err := readAll("testdata/v1.json")
	if err != nil || header.Summary.Passed != 3 || len(cases) != 3 {
		t.Fatalf("got %+v, %d cases, %v", header, len(cases), err)
	}
	var seen trace.Trace
	if err := json.Unmarshal(cases[0].Trace, &seen); err != nil || seen.Spans[0].ToolCalls[0].Name != "get_order" || cases[0].Usage.Input != 538 {
		t.Errorf("got %+v, %v", cases[0], err)
	}
}

func TestARunWithSortedKeysAndNoScoresLoads(t *testing.T) {
	var document map[string]any
	text, _ := os.ReadFile("testdata/v1.json")
	if err := json.Unmarshal(text, &document); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), FileName)
	if text, _ = json.MarshalIndent(document, "", " "); os.WriteFile(path, text, 0o666) != nil {
		t.Fatal("could not write the run")
	}
	o, err := Load(path, false)
	if err != nil || len(o.Cases) != 3 || *o.PassRate.Value != 1 || o.Suites[0].Gates.Drop != 0.02 {
		t.Errorf("got %+v, %v", o, err)
	}
}

func TestDamageIsNamed(t *testing.T) {
	good, _ := os.ReadFile("testdata/v1.json")
	for text, want := range map[string]string{
		`{"version": 2, "summary": "new"}`: "is of version 2",
		`[]`:                               "not an Offbook run",
		string(good[:len(good)/2]):         "is damaged",
		string(good[:len(good)-3]):         "is damaged",
	} {
		path := filepath.Join(t.TempDir(), FileName)
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		if _, _, err := readAll(path); err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
