package gateway

import (
	"fmt"
	"net/http"

	"github.com/offbook-dev/offbook/internal/httpwire"
	"github.com/offbook-dev/offbook/internal/trace"
)

func (s *Session) replay(w http.ResponseWriter, c *call) error {
	recorded, index, err := s.player.Take(c.exchange.Request)
	if err != nil {
		if s.options.Advice != nil {
			err = fmt.Errorf("%w\n%s", err, s.options.Advice())
		}
		return err
	}
	c.recorded, c.exchange.Host, c.exchange.Response = index, recorded.Host, recorded.Response
	httpwire.Write(w, &recorded.Response)
	c.span = trace.Read(&c.exchange, trace.Replayed, s.config.Prices)
	return nil
}
