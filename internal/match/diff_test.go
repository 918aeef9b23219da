package match

import (
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/cassette"
)

func TestDifferencesAreShownByMessageAndField(t *testing.T) {
	const system, user = `{"role":"system","content":"Be brief."}`, `{"role":"user","content":"Hi"}`
	messages := func(list ...string) string { return `{"messages":[` + strings.Join(list, ",") + `]}` }
	long := strings.Repeat("x", 500)
	for _, row := range []struct{ recorded, sent, want string }{
		{
			messages(system, user), messages(`{"role":"system","content":"Be kind."}`, user),
			"messages[0].content (system)\n  - Be brief.\n  + Be kind.",
		},
		{messages(user), messages(system, user), "messages[0] (system)\n  + " + `{"content":"Be brief.","role":"system"}`},
		{messages(system, user), messages(user), "messages[0] (system)\n  - " + `{"content":"Be brief.","role":"system"}`},
		{`{"temperature":0}`, `{"temperature":"0","top_p":1}`, "temperature\n  - 0\n  + \"0\"\ntop_p\n  + 1"},
		{`{"system":"one\ntwo\nthree"}`, `{"system":"one\n2\nthree"}`, "system\n  - two\n  + 2"},
		{`{"system":"a\nb"}`, `{"system":"a\r\nb"}`, "system\n  - \"a\\nb\"\n  + \"a\\r\\nb\""},
		{
			`{"tools":[{"function":{"name":"a"}},{"function":{"name":"b","description":"x"}}]}`, `{"tools":[{"function":{"name":"b","description":"y"}}]}`,
			"tools[0] (a)\n  - {\"function\":{\"name\":\"a\"}}\ntools[0].function.description (b)\n  - x\n  + y",
		},
		{`["` + long + `A"]`, `["` + long + `B"]`, "[0]\n  - …" + long[:context] + "A\n  + …" + long[:context] + "B"},
		{"plain", "other", "body\n  - plain\n  + other"},
	} {
		if got := Show(Rules{}.Diff(post(row.recorded), post(row.sent))); got != row.want {
			t.Errorf("got\n%s\nwant\n%s", got, row.want)
		}
	}
}

func TestNearestIsTheSameStepOfTheConversation(t *testing.T) {
	candidates := []*cassette.Request{
		{Method: "POST", Path: "/openai/v1/embeddings", Body: `{"messages":["new prompt","q","call","result"]}`},
		post(`{"messages":["old prompt","q"]}`),
		post(`{"messages":["old prompt","q","call","result"]}`),
	}
	if got := (Rules{}).Nearest(candidates, post(`{"messages":["new prompt","q","call","result"]}`)); got != 2 {
		t.Errorf("got %d", got)
	}
}
