package inert

import "testing"

func TestTextStaysText(t *testing.T) {
	for got, want := range map[string]string{
		Line("a\r\n\tb\x1b[2J\u202ec"): `a b\x1b[2J\u202ec`,
		Clip("aé", 2):                  "a…",
		Code("@team <img>"):            "`@team <img>`",
		Code("`` x\n# [a](b)`"):        "``` `` x # [a](b)` ```",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
