package recording

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/internal/wire"
	"github.com/offbook-dev/offbook/kit/llm"
)

// outage returns an error if a new recording would put a provider's failure in the place of good replies.
func outage(rules match.Rules, old, recording []cassette.Exchange) error {
	if failure := lastingFailure(rules, recording); failure != nil && len(old) > 0 && lastingFailure(rules, old) == nil {
		return fmt.Errorf("%s %s failed at %s (%s); to record that failure on purpose, delete the cassette first",
			failure.Request.Method, failure.Request.Path, failure.Host, outageOf(failure))
	}
	return nil
}

// lastingFailure finds a failure of the key, the quota or the service that no retry got past.
func lastingFailure(rules match.Rules, exchanges []cassette.Exchange) *cassette.Exchange {
	type attempt struct {
		repeat int
		key    match.Key
	}
	var failure *cassette.Exchange
	retried := map[attempt]bool{}
	for i := range slices.Backward(exchanges) {
		exchange := &exchanges[i]
		this := attempt{exchange.Repeat, rules.Key(&exchange.Request)}
		if !retried[this] && outageOf(exchange) != "" {
			failure = exchange
		}
		retried[this] = true
	}
	return failure
}

// outageOf describes a failure that says nothing about the request, or returns "".
func outageOf(exchange *cassette.Exchange) string {
	response := &exchange.Response
	status := response.Status
	if endpoint := trace.Endpoint(&exchange.Request); status == http.StatusOK && endpoint.Kind == wire.Generate {
		_, err := wire.DecodeResponse(endpoint, status, response.ContentType(), []byte(response.Body))
		if errors.Is(err, wire.ErrCut) {
			return "the stream stopped before its end"
		}
		if reported, ok := errors.AsType[*llm.Error](err); ok {
			status = reported.Status
		}
	}
	passing := []int{
		http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusRequestTimeout, http.StatusTooManyRequests,
	}
	if status >= http.StatusInternalServerError || slices.Contains(passing, status) {
		return fmt.Sprintf("status %d", status)
	}
	return ""
}
