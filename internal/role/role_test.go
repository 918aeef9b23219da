package role

import (
	"regexp"
	"testing"
)

func TestAPlainModelNameMeansThatModelAlone(t *testing.T) {
	for _, c := range []struct {
		written, model string
		want           bool
	}{
		{"gpt-4o", "gpt-4o", true},
		{"gpt-4o", "gpt-4o-mini", false},
		{"gpt-4o", "openai/gpt-4o", true},
		{"openai/gpt-4o", "gpt-4o", true},
		{"gpt-4.1", "gpt-401", false},
		{"mini$", "gpt-4o-mini", true},
	} {
		pattern, err := ModelPattern(c.written)
		if err != nil || pattern.MatchString(c.model) != c.want {
			t.Errorf("%q on %q: want %v (%v)", c.written, c.model, c.want, err)
		}
	}
}

func TestTheFirstRoleThatFitsClaimsACall(t *testing.T) {
	roles := Set{
		{Name: "guard", Schema: regexp.MustCompile(""), System: regexp.MustCompile("safe")},
		{Name: "seats", Offers: []string{"update_seat", "show_map"}},
		{Name: "title", Offers: []string{}},
	}
	for want, look := range map[string]Look{
		"guard": {System: "is it safe", Schema: "verdict\n{}"},
		"title": {System: "is it safe"},
		"seats": {Offers: []string{"faq", "mcp__air__update_seat", "show_map"}},
		Main:    {Offers: []string{"update_seat"}},
	} {
		if got := roles.Of(&look); got != want {
			t.Errorf("%+v has the role %s, want %s", look, got, want)
		}
	}
}

func TestSuggestDescribesTheSideCallInEitherOrder(t *testing.T) {
	tools := []string{"refund"}
	for want, pair := range map[string][2]Look{
		`{system: "Say if it is on"}`: {{System: "Be kind. Help.", Offers: tools}, {System: "Be kind. Say if it is on topic (or not)"}},
		`{system: "Help"}`:            {{System: "Help.", Offers: tools}, {}},
		`{model: "small"}`:            {{Model: "large", Offers: tools}, {Model: "small"}},
		`{schema: true}`:              {{}, {Schema: "x\n{}"}},
		`{schema: "safe"}`:            {{Schema: "out\n{}"}, {Schema: "out\n" + `{"properties": {"safe": {}}}`}},
		`{offers: ["refund"]}`:        {{Offers: tools}, {}},
		`{user: "Grade a"}`:           {{User: "Grade b"}, {User: "Grade a"}},
		``:                            {{User: "Hi"}, {User: "Hi"}},
	} {
		if got, swapped := Suggest(&pair[0], &pair[1]), Suggest(&pair[1], &pair[0]); got != want || swapped != want {
			t.Errorf("got %s and %s, want %s", got, swapped, want)
		}
	}
}
