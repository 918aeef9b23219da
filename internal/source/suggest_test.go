package source

import "testing"

func TestSuggest(t *testing.T) {
	known := []string{"checks", "expected", "name"}
	for word, want := range map[string]string{
		"chekcs": `did you mean "checks"?`,
		"NAME":   `did you mean "name"?`,
		"other":  "choose from checks, expected, name",
	} {
		if got := Suggest(word, known); got != want {
			t.Errorf("%s: got %s", word, got)
		}
	}
	for word, want := range map[string]bool{"chekcs": true, "check": true, "chicks": true, "checks": false, "chucked": false} {
		if OneEditApart(word, "checks") != want {
			t.Errorf("%s: want %v", word, want)
		}
	}
}
