package main

import (
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/llm/provider"
	"github.com/offbook-dev/offbook/offbooktest"
)

// talk types the lines into a chat with the model, and returns what the screen showed.
func talk(t *testing.T, model llm.Client, lines ...string) string {
	t.Helper()
	var shown strings.Builder
	if err := chat(t.Context(), newAgent(model), strings.NewReader(strings.Join(lines, "\n")), &shown); err != nil {
		t.Fatal(err)
	}
	return shown.String()
}

func through(t *testing.T, g *offbooktest.Gateway, prefix string) llm.Client {
	t.Helper()
	upstream := strings.TrimSuffix(prefix, "-responses")
	model, err := provider.New(prefix+"/scripted", &provider.Options{BaseURL: g.BaseURL(upstream), APIKey: g.Key(upstream)})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func add(text string) offbooktest.Step { return offbooktest.Call("add_note", addArgs{text}) }

const help = "Type approve, approve all, deny [REASON] or revise INSTRUCTIONS.\n"

func TestAllFourDecisionsInEachDialect(t *testing.T) {
	const want = `Ask me to add, list or delete notes. Ctrl-D ends the chat.
> Allow add_note {"text":"milk"}? Its risk is medium.
` + help + `> [ran add_note {"text":"milk"}]
[ran add_note {"text":"eggs"}]
Allow delete_note {"id":1}? Its risk is high.
` + help + `> [did not run delete_note: denied: the user did not allow this call; do not ask for it again. The reason: keep it]
| Added both.
> Allow add_note {"text":"tea"}? Its risk is medium.
` + help + `> [did not run add_note: skipped: the user gave new instructions instead, which follow]
Allow add_note {"text":"green tea"}? Its risk is medium.
` + help + `> [ran add_note {"text":"green tea"}]
[ran list_notes {}]
| Three notes.
` + "> \n"
	for _, prefix := range []string{"openai", "openai-responses", "anthropic", "gemini"} {
		t.Run(prefix, func(t *testing.T) {
			t.Parallel()
			g := offbooktest.Script(t,
				offbooktest.Together(add("milk"), add("eggs"), offbooktest.Call("delete_note", deleteArgs{1})), offbooktest.Say("Added both."),
				add("tea"), add("green tea"), offbooktest.Call("list_notes", nil), offbooktest.Say("Three notes."))
			shown := talk(t, through(t, g, prefix), "Note milk and eggs.", "Approve All", "deny keep it", "Note tea.", "revise: make it green", "approve")
			if shown != want {
				t.Errorf("the screen showed\n%s\nwant\n%s", shown, want)
			}
			g.Check(shown, `
				- requested: {tool: add_note, times: 4}
				- requested: {tool: delete_note, args: {id: 1}}
				- budget: {model_calls: 6}`)
		})
	}
}

func TestAnUnclearAnswerOrNoneRunsNothing(t *testing.T) {
	g := offbooktest.Script(t, add("milk"))
	shown := talk(t, through(t, g, "openai"), "Note milk.", "approve only if cheap", "", "sure", "revise")
	if strings.Count(shown, help) != 4 {
		t.Errorf("it did not ask again each time:\n%s", shown)
	}
	g.Check(shown, `
		- contains: "[did not run add_note"
		- budget: {model_calls: 1}`)
}

func TestTheModelCannotWriteToTheTerminal(t *testing.T) {
	const hostile = "a\x1b[2J\r\u009b\u202e\n> b"
	g := offbooktest.Script(t, offbooktest.Together(offbooktest.Say(hostile), add(hostile), offbooktest.Call(hostile, nil)), offbooktest.Say("é"))
	shown := talk(t, through(t, g, "openai"), "Hi.", "approve")
	if strings.ContainsAny(shown, "\x1b\r\u009b\u202e") || strings.Contains(shown, "\n> b") {
		t.Errorf("the screen was sent %q", shown)
	}
	for _, want := range []string{`| a\x1b[2J\r\u009b\u202e` + "\n| > b\n", `Allow add_note {"text":"a\u001b[2J\r\u009b\u202e\n> b"}?`, "| é\n"} {
		if !strings.Contains(shown, want) {
			t.Errorf("%q lacks %q", shown, want)
		}
	}
}

func TestTheChatOutlivesFailures(t *testing.T) {
	remove := llm.Call("delete_note", deleteArgs{1})
	model := llm.NewScripted().ThenFail(&llm.Error{Status: 400, Message: "no"}).
		Then(llm.Call("add_note", addArgs{"milk"}), remove, remove, llm.Call("list_notes", nil), llm.Say(""))
	shown := talk(t, model, "Hi.", "Again.", "approve", "approve all")
	for _, want := range []string{"[error: calling the model: the provider answered 400: no]", `[ran delete_note {"id":1}]`, "failed: there is no note 1]", "[stopped: no_progress]"} {
		if !strings.Contains(shown, want) {
			t.Errorf("%q lacks %q", shown, want)
		}
	}
	sent := model.Calls()[5].Messages
	if notes := sent[len(sent)-1].Parts[0].Result.Text; notes != "[]" {
		t.Errorf("the notes are %s", notes)
	}
}
