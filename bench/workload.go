//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// workload is a suite of model cases with three checks each, written inline or as CSV.
type workload struct {
	layout string
	cases  int
}

const header = `version: 1
agent:
  model: openai/gpt-4o
  system: You answer questions about a shop's orders. Be brief, and always name the order.
`

const tableChecks = `checks:
  - contains: "{{expected}}"
  - regex: 'A-\d+'
  - expr: size(output) < 500
cases: cases.csv
`

const inlineCase = `  - name: order-%[1]d
    input: Where is my order A-%[1]d?
    checks:
      - contains: A-%[1]d
      - regex: 'A-\d+'
      - expr: size(output) < 500
`

// prepare writes the suite, records it from a stand-in on loopback, and returns its path.
func (w workload) prepare(dir, binary string) (string, error) {
	var suite, rows strings.Builder
	suite.WriteString(header)
	rows.WriteString("name,input,expected\n")
	if w.layout == "csv" {
		suite.WriteString(tableChecks)
	} else {
		suite.WriteString("cases:\n")
	}
	for i := range w.cases {
		if w.layout == "csv" {
			fmt.Fprintf(&rows, "order-%[1]d,Where is my order A-%[1]d?,A-%[1]d\n", i)
		} else {
			fmt.Fprintf(&suite, inlineCase, i)
		}
	}
	dir = filepath.Join(dir, fmt.Sprintf("%s-%d", w.layout, w.cases))
	path := filepath.Join(dir, "bench.offbook.yaml")
	err := errors.Join(
		os.Mkdir(dir, 0o777), os.WriteFile(path, []byte(suite.String()), 0o666),
		os.WriteFile(filepath.Join(dir, "cases.csv"), []byte(rows.String()), 0o666),
	)
	if err != nil {
		return "", err
	}
	upstream := httptest.NewServer(http.HandlerFunc(standIn))
	defer upstream.Close()
	record := exec.Command(binary, "test", path, "--mode", "record", "-j", "32", "--upstream", "openai="+upstream.URL)
	if out, err := record.CombinedOutput(); err != nil {
		return "", fmt.Errorf("recording: %w\n%.4000s", err, out)
	}
	return path, nil
}

// reply has the fields and the layout of OpenAI's.
const reply = `{
  "id": "chatcmpl-0123456789abcdefghijklmnopqrs",
  "object": "chat.completion",
  "created": 1790000000,
  "model": "gpt-4o-2024-08-06",
  "choices": [
    {
      "index": 0,
      "message": {
        "role": "assistant",
        "content": %q,
        "refusal": null,
        "annotations": []
      },
      "logprobs": null,
      "finish_reason": "stop"
    }
  ],
  "usage": {
    "prompt_tokens": 38,
    "completion_tokens": 27,
    "total_tokens": 65,
    "prompt_tokens_details": {
      "cached_tokens": 0,
      "audio_tokens": 0
    },
    "completion_tokens_details": {
      "reasoning_tokens": 0,
      "audio_tokens": 0
    }
  },
  "service_tier": "default",
  "system_fingerprint": "fp_0123456789"
}
`

func standIn(w http.ResponseWriter, r *http.Request) {
	var request struct{ Messages [2]struct{ Content string } }
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, reply, "You asked: "+request.Messages[1].Content+" It left our warehouse yesterday, and should reach you on Friday.")
}

func cassettesOf(suite string) string {
	return strings.TrimSuffix(suite, ".offbook.yaml") + ".cassettes"
}

func decodeAll(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		data, readErr := os.ReadFile(filepath.Join(dir, entry.Name()))
		err = errors.Join(err, readErr, json.Unmarshal(data, new(any)))
	}
	return err
}
