package term

import (
	"os/exec"
	"regexp"
	"testing"
)

func TestSafe(t *testing.T) {
	got := Safe("é\tok\r\n\x1b[2J\rover\u202e\u009b\xff")
	if want := "é\tok\n" + `\x1b[2J\rover\u202e\u009b` + "\uFFFD"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := Clip("aéé", 2); got != "a… (4 more bytes)" {
		t.Errorf("Clip gave %q", got)
	}
}

func TestAPrintedCommandSelectsItsCase(t *testing.T) {
	for _, name := range []string{"plain", "it's $(id) `x` *", "a.b (c)", "\u202e\x1b", "-~!"} {
		pattern, err := exec.Command("sh", "-c", Command("printf", "%s", Exactly(name))).Output()
		if err != nil {
			t.Fatal(err)
		}
		if re := regexp.MustCompile(string(pattern)); !re.MatchString(name) || re.MatchString(name+"x") || Safe(string(pattern)) != string(pattern) {
			t.Errorf("%q gave %s", name, pattern)
		}
	}
}
