package metric

import "testing"

func TestAnAnswerIsReadAsModelsWriteIt(t *testing.T) {
	for answer, want := range map[string]float64{
		"a, b": 0.5, "1. a\n2) b": 0.5, "- a\n- b": 0.5, "```json\n[\"a\", \"b\"]\n```": 0.5, "```\r\na\r\nb\r\n```\r\n": 0.5, "a\n- b": 0,
	} {
		if got, _ := (Reader{Method: Method{Kind: MRR}}).Rank(answer, map[string]float64{"b": 1}); got != want {
			t.Errorf("%q scored %v, want %v", answer, got, want)
		}
	}
	if got := (Reader{Method: Method{Path: "class"}}).Predicted("```json\n{\"class\": \"Spam\"}\n```"); got != "spam" {
		t.Errorf("the fenced class is %q", got)
	}
}
