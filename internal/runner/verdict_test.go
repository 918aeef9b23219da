package runner

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/suite"
)

func TestVerdict(t *testing.T) {
	const pass, fail, broke = check.Passed, check.Failed, check.Errored
	plain, anyFail, regexFail := suite.Expect{}, suite.Expect{Fail: true}, suite.Expect{Fail: true, Check: "regex"}
	for _, row := range []struct {
		expect              suite.Expect
		regex, equals, want check.Status
	}{
		{plain, pass, pass, pass}, {plain, pass, fail, fail}, {plain, broke, pass, broke}, {plain, broke, fail, fail},
		{anyFail, pass, pass, fail}, {anyFail, pass, fail, pass}, {anyFail, broke, pass, broke}, {anyFail, fail, broke, broke},
		{regexFail, fail, pass, pass}, {regexFail, pass, fail, fail}, {regexFail, fail, fail, fail},
		{regexFail, pass, pass, fail}, {regexFail, broke, pass, broke}, {regexFail, fail, broke, broke},
	} {
		got, _ := verdict(row.expect, []check.Result{{Check: "regex", Status: row.regex}, {Check: "equals", Status: row.equals}})
		if got != row.want {
			t.Errorf("%+v: got %s", row, got)
		}
	}
	if got, _ := verdict(plain, nil); got != broke {
		t.Errorf("no checks: got %s", got)
	}
}

func TestWaitingForTheRateLimitIsNotTheAgentsTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, expired := time.Now(), make(chan struct{})
		c := startClock(10*time.Second, func() { close(expired) })
		c.pause(30 * time.Second)
		c.pause(20 * time.Second)
		c.pause(60 * time.Second)
		<-expired
		if time.Since(start) != 70*time.Second || c.elapsed() != 10*time.Second {
			t.Errorf("expired after %s, having counted %s", time.Since(start), c.elapsed())
		}
	})
}
