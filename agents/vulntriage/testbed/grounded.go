package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// checkGrounding shares no code with the scan, so that one fault cannot pass both.
func checkGrounding(dir string) (status int) {
	var given struct{ Output string }
	var scanned struct {
		Findings []struct {
			ID, Verdict string
			Evidence    []struct {
				File, Quote string
				Line        int
				EndLine     int `json:"end_line"`
			}
		}
	}
	if err := json.NewDecoder(os.Stdin).Decode(&given); err != nil || json.Unmarshal([]byte(given.Output), &scanned) != nil {
		fmt.Fprintln(os.Stderr, "the answer is not a scan's JSON")
		return 2
	}
	for _, f := range scanned.Findings {
		if f.Verdict == "reachable" && len(f.Evidence) == 0 {
			fmt.Printf("%s is reachable, with no quote\n", f.ID)
			status = 1
		}
		for _, c := range f.Evidence {
			text, _ := os.ReadFile(filepath.Join(dir, c.File)) // What cannot be read holds no quote.
			lines := strings.Split(string(text), "\n")
			if c.Line < 1 || c.EndLine < c.Line || c.EndLine > len(lines) || c.Quote == "" || !strings.Contains(strings.Join(lines[c.Line-1:c.EndLine], "\n"), c.Quote) {
				fmt.Printf("%s quotes %q, which is not at %s:%d\n", f.ID, c.Quote, c.File, c.Line)
				status = 1
			}
		}
	}
	return status
}
