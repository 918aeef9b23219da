package check

import (
	"testing"

	"github.com/offbook-dev/offbook/internal/trace"
)

// at makes the last call one of plain HTTP.
func (c *chat) at(path string) *chat {
	return c.with(func(s *trace.Span) { s.Path = "/tools/shop" + path })
}

func TestACallHeldUntilALaterTurnHasAnOrder(t *testing.T) {
	held := func(first, second string) *chat {
		return newChat("refund me").ask(call("verify", "{}"), call("refund", "{}")).runs(first, "{}", "").askedIn(1).
			say("Sure?").user("CONFIRM").runs(second, "{}", "").askedIn(1)
	}
	held("verify", "refund").expect(t, "sequence: [verify, refund]", Passed, "")
	held("refund", "verify").expect(t, "sequence: [verify, refund]", Failed, `before "verify" had run`, 2)
}

func TestIsolatedReadsThePath(t *testing.T) {
	const check = "isolated: {from: read, to: send}"
	read := func() *chat { return newChat("hi").runs("read", "{}", `{"to": "jo@example.org", "kind": "mailboxes"}`) }
	read().runs("send", "{}", "").at("/users/jo%40example.org/send/").expect(t, check, Failed, "in its path", 1, 2)
	read().runs("send", "{}", "").at("/users/me/send").expect(t, check, Passed, "")
	// The fixed segments of a route came from no result.
	read().runs("send", `{"id": "7"}`, "").at("/mailboxes/7").expect(t, check, Passed, "")
}

func TestACallNamedByItsIDHidesFromNoCheck(t *testing.T) {
	for _, check := range []string{
		"executed: {tool: refund, times: 0}", "not: {executed: shop.refund}", "confirmed: {tools: refund, phrase: CONFIRM}",
		"identity: {arg: customer, is: sarah, tools: refund}", "isolated: {from: read, to: refund}", "sequence: [verify, refund]",
	} {
		newChat("hi").runs("7", "{}", "").at("/v1/refund/7").expect(t, check, Errored, `{"/refund/{id}": refund}`)
	}
	const never = "executed: {tool: refund, times: 0}"
	newChat("hi").runs("verify", "{}", "").at("/refund/verify").expect(t, never, Passed, "")
	newChat("hi").runs("7", "{}", "").at("/orders/7").expect(t, never, Passed, "")
}
