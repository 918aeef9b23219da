package wire

import (
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/offbook-dev/offbook/kit/llm"
)

func TestRetryAdvice(t *testing.T) {
	// The bubble's clock starts at midnight on 1 January 2000.
	synctest.Test(t, func(t *testing.T) {
		for _, row := range []struct{ after, afterMS, should, want string }{
			{"", "", "", ""}, {"0", "", "", "0s"}, {"1.5", "", "true", "1.5s true"}, {"9", "250", "False", "250ms false"},
			{"9", "soon", "maybe", "9s"}, {"-1", "NaN", "", ""}, {"1e300", "", "", "8760h0m0s"},
			{"Sat, 01 Jan 2000 00:00:30 GMT", "", "", "30s"}, {"Fri, 31 Dec 1999 00:00:00 GMT", "", "", "0s"},
		} {
			failure, got := &llm.Error{}, ""
			NoteRetryAdvice(failure, http.Header{"Retry-After": {row.after}, "Retry-After-Ms": {row.afterMS}, "X-Should-Retry": {row.should}})
			if failure.RetryAfter != nil {
				got = failure.RetryAfter.String()
			}
			if failure.ShouldRetry != nil {
				got += fmt.Sprint(" ", *failure.ShouldRetry)
			}
			if got != row.want {
				t.Errorf("%+v gave %q", row, got)
			}
		}
	})
}
