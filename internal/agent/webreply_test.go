package agent

import "testing"

func TestAStreamThatBreaksOffWithAnError(t *testing.T) {
	for event, want := range map[string]string{
		`{"error": {"message": "overloaded"}}`:                     "overloaded",
		`{"type": "tool-result", "error": {"message": "no such"}}`: "",
		`{"error": null}`: "",
	} {
		reply := webReply{pieces: split("text/event-stream", "data: {\"text\": \"Hel\"}\n\ndata: "+event+"\n\n")}
		if got, failed := reply.failure(nil); got != want || failed != (want != "") {
			t.Errorf("%s gave %q, want %q", event, got, want)
		}
	}
}
