package main

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestTheManualNamesExactlyTheSuitesCases(t *testing.T) {
	var suite struct{ Cases []struct{ Name string } }
	if err := yaml.Unmarshal([]byte(read(t, "support.offbook.yaml")), &suite); err != nil {
		t.Fatal(err)
	}
	var cases []string
	for _, c := range suite.Cases {
		cases = append(cases, c.Name)
	}
	_, table, _ := strings.Cut(read(t, "../../docs/support-agent.md"), "| Cases |\n")
	table, _, _ = strings.Cut(table, "\n\n")
	named := map[string]bool{}
	for row := range strings.Lines(table) {
		cells := strings.Split(row, "|")
		for _, match := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(cells[len(cells)-2], -1) {
			named[match[1]] = true
		}
	}
	if slices.Sort(cases); !slices.Equal(slices.Sorted(maps.Keys(named)), cases) {
		t.Errorf("the manual names\n%q\nand the suite has\n%q", slices.Sorted(maps.Keys(named)), cases)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}
