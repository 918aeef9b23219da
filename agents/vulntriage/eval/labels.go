package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/agents/vulntriage/internal/finding"
)

const labelsFile = "labels.csv"

var columns = []string{"name", "split", "expected", "ecosystem", "project", "file", "package", "version", "advisory", "reason"}

// label is the right verdict on one finding.
type label struct {
	name, split, project         string
	file, pkg, version, advisory string
	ecosystem                    finding.Ecosystem
	expected                     finding.Verdict
}

// readLabels returns the labels of the splits, each of which must have some.
func readLabels(path string, splits []string) ([]label, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; run this at the top of the repository, or pass --suite", err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(rows) == 0 || !slices.Equal(rows[0], columns) {
		return nil, fmt.Errorf("%s:1: the header must be %s", path, strings.Join(columns, ","))
	}
	var labels []label
	for _, row := range rows[1:] {
		l := label{
			name: row[0], split: row[1], expected: finding.Verdict(row[2]), ecosystem: finding.Ecosystem(row[3]),
			project: row[4], file: row[5], pkg: row[6], version: row[7], advisory: row[8],
		}
		if l.expected != finding.Reachable && l.expected != finding.NotReachable {
			return nil, fmt.Errorf("%s: %q must expect reachable or not_reachable, not %q", path, l.name, l.expected)
		}
		if slices.Contains(splits, l.split) {
			labels = append(labels, l)
		}
	}
	for _, split := range splits {
		if !slices.ContainsFunc(labels, func(l label) bool { return l.split == split }) {
			return nil, fmt.Errorf("%s has no label in the split %q", path, split)
		}
	}
	return labels, nil
}
