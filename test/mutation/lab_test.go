//go:build mutation

package main

import (
	"io"
	"maps"
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

const subject = `package p

func Tested(n int) bool {
	switch {
	case n == 1:
		return true
	}
	return false
}

func Unchecked(n int) int { return n * 2 }

func Uncalled(n int) int { return n / 2 }

func Join(s string) string { return s + s }

func Spin(stop bool) {
	for stop != true {
	}
}

func Grow(stop bool) (all [][]byte) {
	for stop == false {
		all = append(all, make([]byte, 1e7))
	}
	return all
}
`

const subjectTest = `package p

import "testing"

func TestAll(t *testing.T) {
	Unchecked(1)
	Join("a")
	Spin(true)
	Grow(true)
	if !Tested(1) {
		t.Fail()
	}
}
`

func newLab(t *testing.T, test string) lab {
	gremlins, err := installGremlins(t.Context(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	l := lab{root: t.TempDir(), scratch: t.TempDir(), gremlins: gremlins}
	if err := os.CopyFS(l.root, fstest.MapFS{
		"go.mod":      {Data: []byte("module example.invalid/m\n\ngo 1.26\n")},
		"p/p.go":      {Data: []byte(subject)},
		"p/p_test.go": {Data: []byte(test)},
	}); err != nil {
		t.Fatal(err)
	}
	return l
}

func TestEachOutcomeIsToldApart(t *testing.T) {
	mutants, err := newLab(t, subjectTest).measure(t.Context(), target{"p", "p/*.go", 100}, io.Discard)
	got := map[string]outcome{}
	for _, m := range mutants {
		got[m.after] = m.outcome
	}
	want := map[string]outcome{
		"case n != 1:": killed,
		"func Unchecked(n int) int { return n / 2 }":  survived,
		"func Uncalled(n int) int { return n * 2 }":   notCovered,
		"func Join(s string) string { return s - s }": notViable,
		"for stop == true {":                          timedOut,
		"for stop != false {":                         exhausted,
	}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestFailingTestsKillNothing(t *testing.T) {
	l := newLab(t, strings.Replace(subjectTest, "!Tested", "Tested", 1))
	if mutants, err := l.measure(t.Context(), target{"p", "p/*.go", 100}, io.Discard); err == nil {
		t.Errorf("got %d mutants and no error", len(mutants))
	}
}
