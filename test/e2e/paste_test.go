package e2e

import (
	"encoding/json"
	"log"
	"os"
	"slices"

	"go.yaml.in/yaml/v3"
)

func init() { programs["paste-checks"] = pasteChecksMain }

// pasteChecksMain adds each check that `offbook mutate --json` gave on stdin to the suite or case file that it names.
func pasteChecksMain() {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	type survivor struct {
		Case, Mutation, Check string
		Turn                  int
	}
	var report struct{ Survivors, Unjudged []survivor }
	must(json.NewDecoder(os.Stdin).Decode(&report))
	text, err := os.ReadFile(os.Args[1])
	must(err)
	var file any
	must(yaml.Unmarshal(text, &file))
	cases, isCaseFile := file.([]any)
	if !isCaseFile {
		cases = file.(map[string]any)["cases"].([]any)
	}
	for _, s := range slices.Concat(report.Survivors, report.Unjudged) {
		at := slices.IndexFunc(cases, func(c any) bool { return c.(map[string]any)["name"] == s.Case })
		if s.Check == "" || at < 0 {
			log.Fatalf("there is no check to paste for %s: %s", s.Case, s.Mutation)
		}
		place := cases[at].(map[string]any)
		if s.Turn > 0 {
			turns := place["turns"].([]any)
			if input, bare := turns[s.Turn-1].(string); bare {
				turns[s.Turn-1] = map[string]any{"input": input}
			}
			place = turns[s.Turn-1].(map[string]any)
		}
		var check any
		must(yaml.Unmarshal([]byte(s.Check), &check))
		checks, _ := place["checks"].([]any)
		place["checks"] = append(checks, check)
	}
	text, err = yaml.Marshal(file)
	must(err)
	must(os.WriteFile(os.Args[1], text, 0o666))
}
