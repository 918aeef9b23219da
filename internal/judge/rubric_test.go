package judge

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestHeadingsNameTheMetrics(t *testing.T) {
	for text, want := range map[string]string{
		"# Accuracy\nIs it true?\n#Tone":                                               "Accuracy 1 to 5, Tone 1 to 5",
		"# SQL answers\n## Accuracy\n### Examples\n## Tone":                            "Accuracy 1 to 5, Tone 1 to 5",
		"# Rubric\n## Metrics\n### 1. **Accuracy**\n### 2) Tone:":                      "Accuracy 1 to 5, Tone 1 to 5",
		"# Rubric\n## Accuracy\n### Good answers\n### Bad answers":                     "Accuracy 1 to 5",
		"# Accuracy\n## 5 - all true\n## Score 1":                                      "Accuracy 1 to 5",
		"Accuracy\n--------\nIs it true.\n---\n\nTone\n----":                           "Accuracy 1 to 5, Tone 1 to 5",
		"---\ntitle: x\n---\n## Accuracy ##\n```\n## Not one\n```\n<!--\n## Nor\n-->":  "Accuracy 1 to 5",
		"## A (0-10)\n## B [scale 1 to 3]\n## C: 0–100\n## D (out of 7)\n## E":         "A 0 to 10, B 1 to 3, C 0 to 100, D 0 to 7, E 1 to 5",
		"## A\n**Scale:** 0 to 1\n## B\nUse a 1-7 scale.\n## C\nScore it from 0 to 3.": "A 0 to 1, B 1 to 7, C 0 to 3",
		"## A\nOn a scale of 1 (poor) to 10 (good).\n## B\nScore: 0-2\n## C (-2 to 2)": "A 1 to 10, B 0 to 2, C -2 to 2",
		"# Rubric\nAll are on a scale from 0 to 10.\n## A\n## B (1-3)":                 "A 0 to 10, B 1 to 3",
		"# Rubric (0-10)\n## A\n## B":                                                  "A 0 to 10, B 0 to 10",
		"## Brevity\nScore 1-2: long\nScore 4-5: 2-3 sentences, from 10 to 20 words":   "Brevity 1 to 5",
		"## Dates\nThe date range 2020-2024 must be kept.\n## Top 3 results":           "Dates 1 to 5, Top 3 results 1 to 5",

		"# Rubric\n## Overview\n## Metrics\n### A\n### B\n## Examples\n### One":                         "A 1 to 5, B 1 to 5",
		"# SQL rubric\n#1 rule: be fair\n## A\n## B\n# Notes":                                           "A 1 to 5, B 1 to 5",
		"## Scale\nAll are on a scale of 0-10.\n## A\n## Notes\n## B\n### Scale (1-3)":                  "A 0 to 10, B 1 to 3",
		"## Accuracy rubric\n### Good\n## Tone rubric\n### Good":                                        "Accuracy rubric 1 to 5, Tone rubric 1 to 5",
		"## 🎯 1. Accuracy {#a}\n## C++ style ✍️":                                                        "Accuracy 1 to 5, C++ style 1 to 5",
		"## A (2-3 sentences)\n## B (0-10 points)\n## C (weight 30%, 0-3)":                              "A (2-3 sentences) 1 to 5, B 0 to 10, C 0 to 3",
		"## A (0 or 1)\n## B (0/1)\n## C (/10)\n## D (max 3)\n## E (1 = bad, 7 = good)":                 "A 0 to 1, B 0 to 1, C 0 to 10, D 0 to 3, E 1 to 7",
		"## A\n*Scale*: 0-10\n## B\n| Scale | 0-3 |\n## C\n_Scale:_ 0 or 1":                             "A 0 to 10, B 0 to 3, C 0 to 1",
		"## A\nGrade 6-8 words, an error rate between 7 and 9.\n## B\nUse a scale of 0-3 when you can.": "A 1 to 5, B 0 to 3",
		"## A\nGive a score between 0 and 10.\n## B\nRate it 1-7.":                                      "A 0 to 10, B 1 to 7",
		"## A\n### Score 5\n### Score 3-4\n### Score 1-2\n## B\nScore 1-2\nScore 3-5":                   "A 1 to 5, B 1 to 5",
		"## A\nGive a score from 1 to 2 if it is wrong.\n## B\nScale: 1 = bad, 5 = good":                "A 1 to 5, B 1 to 5",

		"## A\nScale: 0, 1, 2":       "r.md:2: this scale cannot be read",
		"## A\n* 10: perfect":        "r.md:2: this describes the score 10",
		"## Overview":                "r.md: the rubric has no heading that names a metric",
		"Be right.":                  "r.md: the rubric has no heading",
		"## Tone\n\n## tone":         `r.md:3: the metric "tone" is named twice`,
		"## (1-5)":                   "r.md:1: this heading names no metric",
		"## A (5-1)":                 "r.md:1: the scale 5 to 1 must go from the worst",
		"## A (0-10)\nScale: 1-5":    "r.md:2: this gives the scale 1 to 5, and line 1 gives 0 to 10",
		"## A\n- 10: perfect":        `r.md:2: this describes the score 10, but the scale of "A" is 1 to 5`,
		"## A\n| 0 | wrong |":        "r.md:2: this describes the score 0",
		strings.Repeat("## A\n", 51): "r.md:51: a rubric may have at most 50 metrics",
	} {
		metrics, err := parseRubric("r.md", text)
		var got []string
		for _, m := range metrics {
			got = append(got, fmt.Sprint(m.Name, " ", m.Range))
		}
		if strings.Join(got, ", ") != want && !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%q gave %q, %v; want %s", text, got, err, want)
		}
	}
}

func folder(t *testing.T, files ...Block) string {
	t.Helper()
	dir := t.TempDir()
	for _, file := range files {
		if err := os.WriteFile(filepath.Join(dir, file.Name), []byte(file.Text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestAFolderFromWindowsIsTheSameJudge(t *testing.T) {
	id := func(files []Block) string {
		specs, err := LoadSpecs(folder(t, files...))
		if err != nil || len(specs.Files) != 6 || len(specs.Metrics) != 2 {
			t.Fatalf("%+v, %v", specs, err)
		}
		return (&Judge{Specs: specs}).ID()
	}
	saved, edited := Starter(), Starter()
	for i, file := range saved {
		saved[i] = Block{strings.ToUpper(file.Name), "\uFEFF" + strings.NewReplacer("\n", " \r\n", "# ", "#\u00a0").Replace(file.Text) + "\r\n"}
	}
	edited[0].Text += "More."
	if id(Starter()) != id(append(saved, Block{"README.md", "# Notes"})) || id(Starter()) == id(edited) {
		t.Error("the identity must follow the words, and nothing else")
	}
}

func TestASpecThatWouldGoUnreadIsAnError(t *testing.T) {
	rubric := Block{"scoring_rubric.md", "## A"}
	for want, files := range map[string][]Block{
		`did you mean "safety_constraints"?`: {rubric, {"safety_constraint.md", "x"}},
		"name it safety_constraints.md":      {rubric, {"safety_constraints.md.txt", "x"}},
		"this is the same spec as":           {rubric, {"scoring-rubric.md", "## B"}},
		"has no scoring_rubric.md":           {{"style_guidelines.md", "x"}},
		"at most 1 MiB":                      {rubric, {"golden_dataset.md", strings.Repeat("x", longestSpec+1)}},
	} {
		if _, err := LoadSpecs(folder(t, files...)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
