package fake

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
)

var upgrade = broadband.Change{Plan: "Fibre 500", MonthlyPrice: 42 * pound, StartDate: "2027-01-01"}

func TestAChangeIsBookedAndThenStarts(t *testing.T) {
	day := broadband.Date("")
	today := func() broadband.Date { return day }
	inMemory, dir := New(today, ""), t.TempDir()
	for name, pair := range map[string][2]*Company{"in memory": {inMemory, inMemory}, "through a folder": {New(today, dir), New(today, dir)}} {
		writer, reader := pair[0], pair[1]
		day = "2026-12-31"
		for _, change := range []broadband.Change{{Plan: "Fibre 900", MonthlyPrice: 55 * pound, StartDate: "2027-01-01"}, upgrade} {
			if err := writer.ChangePlan(t.Context(), "C-1001", change); err != nil {
				t.Fatal(name, err)
			}
		}
		if a, err := reader.Account(t.Context(), "C-1001"); err != nil || a.Plan != fibre100 || a.Booked == nil || *a.Booked != upgrade {
			t.Errorf("%s, before it starts: %+v, %v", name, a, err)
		}
		if a, err := reader.Account(t.Context(), "C-1003"); err != nil || a.Booked != nil {
			t.Errorf("%s, another customer: %+v, %v", name, a, err)
		}
		day = "2027-01-01"
		if a, err := reader.Account(t.Context(), "C-1001"); err != nil || a.Plan != fibre500 || a.Booked != nil || a.NextBill != "2027-02-01" {
			t.Errorf("%s, once it has: %+v, %v", name, a, err)
		}
	}
}

func TestTheCompanyKeepsItsOwnRules(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "C-1003.json"), []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	company := New(func() broadband.Date { return "2026-12-10" }, dir)
	for _, c := range []struct {
		customer string
		change   broadband.Change
		want     string
	}{
		{"../C-1001", upgrade, "no such customer"},
		{"C-1002", upgrade, "minimum term"},
		{"C-1003", upgrade, "C-1003.json"},
		{"C-1001", broadband.Change{Plan: "Fibre 500", MonthlyPrice: pound, StartDate: "2027-01-01"}, "not on sale"},
		{"C-1001", broadband.Change{StartDate: "2027-01-01"}, "not on sale"},
		{"C-1001", broadband.Change{Plan: "Fibre 500", MonthlyPrice: 42 * pound, StartDate: "2026-12-11"}, "next bill"},
	} {
		if err := company.ChangePlan(t.Context(), c.customer, c.change); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, %+v: got %v, want %q", c.customer, c.change, err, c.want)
		}
	}
}

func TestSearchPutsTheRightPageFirst(t *testing.T) {
	for query, want := range map[string]string{
		"Is my plan contract free?": "plans", "contract-free": "plans", "EXIT FEES": "leaving", "wifi": "slow-wifi", "Wi-Fi": "slow-wifi",
		"moving home": "moving-home", "the router": "plans", "what is the": "",
	} {
		found, err := new(Company).Search(t.Context(), query)
		if first := append(found, broadband.Page{})[0].ID; err != nil || first != want || len(found) > mostPages {
			t.Errorf("%q: got %q of %d, %v", query, first, len(found), err)
		}
	}
}
