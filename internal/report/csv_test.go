package report

import (
	"encoding/csv"
	"strings"
	"testing"
	"unicode/utf16"
)

func TestNoCellIsAFormulaOrTooLong(t *testing.T) {
	read := func(text string) string {
		row, err := csv.NewReader(strings.NewReader(textCell(text) + ",end")).Read()
		if err != nil || len(row) != 2 {
			t.Fatalf("%q became %q: %v", text, row, err)
		}
		return row[0]
	}
	for _, text := range []string{"=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", "  =1", "\n=1", "\u200b=1", "＝1", "\uFEFF@x"} {
		if got := read(text); got != "'"+text {
			t.Errorf("%q became %q", text, got)
		}
	}
	for text, want := range map[string]string{"a=1": "a=1", `x",=1;"y`: `x",=1;"y`, "é\r\nb\rc": "é\nb\nc", "a\x00\x1b": "a\uFFFD\uFFFD", "日本": "日本"} {
		if got := read(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
	if got := read(strings.Repeat(`😀"`, 20_000)); len(utf16.Encode([]rune(got))) > 32_767 || !strings.HasSuffix(got, "(cut to fit a cell)") {
		t.Errorf("a long cell has %d bytes", len(got))
	}
}
