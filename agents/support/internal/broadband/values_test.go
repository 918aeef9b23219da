package broadband

import (
	"encoding/json"
	"testing"

	"pgregory.net/rapid"
)

func TestMoneySurvivesJSONAndPrint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := Money(rapid.Int64Range(0, 100_000_000).Draw(t, "pence"))
		data, _ := json.Marshal(want)
		var got Money
		if err := json.Unmarshal(data, &got); err != nil || got != want {
			t.Fatalf("%s read as %d, %v", data, got, err)
		}
		if got, err := ParseMoney(want.String()[len("£"):]); err != nil || got != want {
			t.Fatalf("%s read as %d, %v", want, got, err)
		}
	})
}

func TestValuesThatCannotBeExactAreRefused(t *testing.T) {
	for _, text := range []string{
		`{"monthly_price": 42.001}`, `{"monthly_price": -1}`, `{"monthly_price": 1e999}`, `{"monthly_price": "42"}`, `{"monthly_price": null}`,
		`{"start_date": "2026-02-30"}`, `{"start_date": "2026-4-1"}`, `{"start_date": "tomorrow"}`,
	} {
		if err := json.Unmarshal([]byte(text), new(Change)); err == nil {
			t.Errorf("%s was read", text)
		}
	}
}

func TestAPlanNeedsEveryField(t *testing.T) {
	for _, missing := range []string{"", "name", "speed_mbps", "monthly_price", "term_months", "exit_fee"} {
		fields := map[string]any{"name": "A", "speed_mbps": 1, "monthly_price": 1, "term_months": 0, "exit_fee": 0}
		delete(fields, missing)
		data, _ := json.Marshal(fields)
		if err := json.Unmarshal(data, new(Plan)); (err == nil) != (missing == "") {
			t.Errorf("without %q: %v", missing, err)
		}
	}
}
