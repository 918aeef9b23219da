package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"go/scanner"
	"go/token"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const gremlinsPackage = "github.com/go-gremlins/gremlins/cmd/gremlins@v0.6.0"

// installGremlins returns the program's path, in the cache that .ci/lib.sh keeps.
func installGremlins(ctx context.Context, out io.Writer) (string, error) {
	cache := os.Getenv("OFFBOOK_CACHE")
	if cache == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("set OFFBOOK_CACHE: %w", err)
		}
		cache = filepath.Join(home, ".cache", "offbook")
	}
	dir, err := filepath.Abs(filepath.Join(cache, path.Base(gremlinsPackage)))
	if err != nil {
		return "", err
	}
	program, complete := filepath.Join(dir, "gremlins"), filepath.Join(dir, ".complete")
	if _, err := os.Stat(complete); err == nil {
		return program, nil
	}
	fmt.Fprintln(out, "--- installing", dir)
	install := exec.CommandContext(ctx, "go", "install", gremlinsPackage)
	install.Env = append(os.Environ(), "GOBIN="+dir)
	if _, err := execute(install); err != nil {
		return "", err
	}
	return program, os.WriteFile(complete, nil, 0o644)
}

// find has gremlins list the mutants of a package's files. It does not let it
// test them: gremlins takes any failure of `go test` for a kill, even that of the
// compiler, of vet or of memory, and skips what has no coverage counter.
func (l lab) find(ctx context.Context, dir string, sources map[string]string) ([]mutant, error) {
	file := filepath.Join(l.scratch, "report.json")
	// With no mutant gremlins writes no report.
	if err := os.WriteFile(file, []byte("{}"), 0o600); err != nil {
		return nil, err
	}
	args := []string{"unleash", "--dry-run", "--workers", "1", "--output", file}
	for kind := range replacements {
		args = append(args, "--"+strings.ReplaceAll(strings.ToLower(kind), "_", "-"))
	}
	cmd := exec.CommandContext(ctx, l.gremlins, args...)
	cmd.Dir, cmd.Env = filepath.Join(l.root, dir), testEnv()
	if _, err := execute(cmd); err != nil {
		return nil, err
	}
	report, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	return parseReport(report, dir, sources)
}

// replacements gives, for each kind of mutant in a report, what replaces each token.
var replacements = map[string]map[string]string{
	"ARITHMETIC_BASE":         {"+": "-", "-": "+", "*": "/", "/": "*", "%": "*"},
	"CONDITIONALS_BOUNDARY":   {"<": "<=", "<=": "<", ">": ">=", ">=": ">"},
	"CONDITIONALS_NEGATION":   {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"},
	"INCREMENT_DECREMENT":     {"++": "--", "--": "++"},
	"INVERT_ASSIGNMENTS":      {"+=": "-=", "-=": "+=", "*=": "/=", "/=": "*=", "%=": "*="},
	"INVERT_BITWISE":          {"&": "|", "|": "&", "^": "&", "&^": "&", "<<": ">>", ">>": "<<"},
	"INVERT_BWASSIGN":         {"&=": "|=", "|=": "&=", "^=": "&=", "&^=": "&=", "<<=": ">>=", ">>=": "<<="},
	"INVERT_LOGICAL":          {"&&": "||", "||": "&&"},
	"INVERT_LOOPCTRL":         {"break": "continue", "continue": "break"},
	"INVERT_NEGATIVES":        {"-": "+"},
	"REMOVE_SELF_ASSIGNMENTS": {"+=": "=", "-=": "=", "*=": "=", "/=": "=", "%=": "=", "&=": "=", "|=": "=", "^=": "=", "&^=": "=", "<<=": "=", ">>=": "="},
}

// A mutant is a file with one token replaced.
type mutant struct {
	file          string // from the top of the module
	line, column  int
	before, after string // the line, without its indentation
	source        string // the whole file, mutated
	covered       bool
	outcome       outcome
}

// parseReport returns the distinct mutants in the files of sources, in the order of the text.
func parseReport(data []byte, dir string, sources map[string]string) ([]mutant, error) {
	var report struct {
		Files []struct {
			Name      string `json:"file_name"`
			Mutations []struct {
				Type, Status string
				Line, Column int
			}
		}
	}
	if err := json.Unmarshal(data, &report); err != nil {
		return nil, fmt.Errorf("reading the report of gremlins: %w", err)
	}
	var mutants []mutant
	for _, file := range report.Files {
		name := path.Join(dir, file.Name)
		source, wanted := sources[name]
		if !wanted {
			continue
		}
		for _, found := range file.Mutations {
			m := mutant{file: name, line: found.Line, column: found.Column, covered: found.Status != "NOT COVERED"}
			if !m.apply(source, replacements[found.Type]) {
				return nil, fmt.Errorf("%s:%d:%d: cannot make a mutant of kind %s here; if the file has just changed, run this again", name, m.line, m.column, found.Type)
			}
			mutants = append(mutants, m)
		}
	}
	slices.SortFunc(mutants, func(a, b mutant) int {
		return cmp.Or(cmp.Compare(a.file, b.file), a.line-b.line, a.column-b.column, cmp.Compare(a.after, b.after))
	})
	// Two kinds turn a minus into a plus.
	return slices.Compact(mutants), nil
}

func (m *mutant) apply(source string, replace map[string]string) bool {
	lines := strings.SplitAfter(source, "\n")
	if m.line < 1 || m.line > len(lines) || m.column < 1 || m.column > len(lines[m.line-1]) {
		return false
	}
	line := lines[m.line-1]
	head, rest := line[:m.column-1], line[m.column-1:]
	old := firstToken(rest)
	replacement, ok := replace[old]
	lines[m.line-1] = head + replacement + strings.TrimPrefix(rest, old)
	m.before, m.after, m.source = strings.TrimSpace(line), strings.TrimSpace(lines[m.line-1]), strings.Join(lines, "")
	return ok
}

func firstToken(text string) string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(text)), []byte(text), nil, 0)
	_, first, _ := s.Scan()
	return first.String()
}
