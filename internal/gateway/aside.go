package gateway

import (
	"net/http"
	"slices"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/httpwire"
	"github.com/offbook-dev/offbook/internal/trace"
	"github.com/offbook-dev/offbook/internal/wire"
)

// answerAside counts tokens and lists models for a scripted case, which would otherwise need a key to record them.
// Where that path was recorded, the recordings answer.
func (s *Session) answerAside(w http.ResponseWriter, c *call) bool {
	request := &c.exchange.Request
	if s.config.Mode != Replay || s.options.Script == nil {
		return false
	}
	body := wire.AnswerAside(request.Method, request.Path, request.Body)
	if body == "" || slices.ContainsFunc(s.options.Recorded, func(e cassette.Exchange) bool { return e.Request.Path == request.Path }) {
		return false
	}
	c.exchange.Response = scripted(http.StatusOK, "application/json", []byte(body))
	httpwire.Write(w, &c.exchange.Response)
	c.span = trace.Read(&c.exchange, trace.Scripted, s.config.Prices)
	return true
}
