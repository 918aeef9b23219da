package runner

import (
	"errors"
	"fmt"

	"github.com/offbook-dev/offbook/internal/check"
	"github.com/offbook-dev/offbook/internal/run"
	"github.com/offbook-dev/offbook/internal/suite"
)

// verdict gives a case's status, and a message if `expect` decided it. An error never leads to a pass.
func verdict(expect suite.Expect, results []check.Result) (check.Status, string) {
	var wanted, unwanted, errored bool
	for _, result := range results {
		switch {
		case result.Status == check.Passed:
		case result.Status != check.Failed:
			errored = true
		case expect.Fail && (expect.Check == "" || expect.Check == result.Check):
			wanted = true
		default:
			unwanted = true
		}
	}
	switch {
	case unwanted && expect.Fail:
		return check.Failed, fmt.Sprintf("expected only `%s` to fail, and another check failed", expect.Check)
	case unwanted:
		return check.Failed, ""
	case errored || len(results) == 0:
		return check.Errored, ""
	case wanted:
		return check.Passed, "failed as expected"
	case expect.Fail:
		return check.Failed, "expected a failure, and every check passed"
	default:
		return check.Passed, ""
	}
}

// unmeasured returns the error of a metric that the case could give no value.
func unmeasured(result *run.Case) error {
	for _, observed := range result.Metrics {
		if observed.Error != "" {
			return errors.New(observed.Error)
		}
	}
	return nil
}

// unjudged returns the error of a case that a check could not judge.
func unjudged(result *run.Case) error {
	for _, one := range result.Checks {
		if result.Status == check.Errored && one.Status == check.Errored {
			return fmt.Errorf("`%s` could not be judged: %s", one.Check, one.Message)
		}
	}
	return nil
}
