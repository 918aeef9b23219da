package wire

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/offbook-dev/offbook/kit/llm"
)

// NoteRetryAdvice copies what a reply's header says about trying again into err, if that is an *llm.Error.
func NoteRetryAdvice(err error, header http.Header) {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return
	}
	if advice := strings.ToLower(header.Get("X-Should-Retry")); advice == "true" || advice == "false" {
		failure.ShouldRetry = new(advice == "true")
	}
	if wait, ok := waitIn(header.Get("Retry-After-Ms"), time.Millisecond); ok {
		failure.RetryAfter = &wait
	} else if wait, ok := waitIn(header.Get("Retry-After"), time.Second); ok {
		failure.RetryAfter = &wait
	} else if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		failure.RetryAfter = new(max(0, time.Until(date)))
	}
}

func waitIn(text string, unit time.Duration) (time.Duration, bool) {
	const year = 365 * 24 * time.Hour // More could overflow.
	count, err := strconv.ParseFloat(text, 64)
	return time.Duration(min(count*float64(unit), float64(year))), err == nil && count >= 0
}
