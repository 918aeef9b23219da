// Package offbooktest brings Offbook into go test.
//
// [Script] and [Replay] start a gateway for one test. Point any SDK at it, run
// the agent, and hold what it did to the checks that suites use:
//
//	func TestRefund(t *testing.T) {
//		t.Parallel()
//		g := offbooktest.Script(t,
//			offbooktest.Call("refund", map[string]any{"order": "A-1042"}),
//			offbooktest.Say("It is refunded."))
//		answer := runAgent(g.BaseURL("openai"), g.Key("openai"), "Refund A-1042")
//		g.Check(answer, `
//			- requested: {tool: refund, times: 1}
//			- contains: refunded`)
//	}
//
// [Suite] runs suite files as subtests.
//
// A miss, or a script that runs out, fails the test whatever the agent makes of it.
// Nothing here changes the process's environment, so all of it is safe under t.Parallel.
//
// To record again, with your keys in the SDKs' own variables:
//
//	go test . -offbook.record
//
// For several packages at once, of which some may lack the flag, set OFFBOOK_RECORD=1.
package offbooktest
