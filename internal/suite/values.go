package suite

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/offbook-dev/offbook/internal/source"
)

func isBlankText(text string) bool { return strings.TrimSpace(text) == "" }

func between(n *source.Node, what string, least, most int) (int, error) {
	value, err := n.Count(what)
	if err != nil || value < least || value > most {
		return 0, n.Pos.Errorf("%s must be a whole number from %d to %d", what, least, most)
	}
	return value, nil
}

// duration reads a time that is not negative. A bare number is seconds.
func duration(n *source.Node) (time.Duration, bool) {
	text := strings.ReplaceAll(n.Raw, " ", "")
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	value, err := time.ParseDuration(text)
	return value, err == nil && value >= 0
}

// checkURL never quotes the URL, which may hold a key.
func checkURL(pos source.Pos, text, what string) error {
	switch address, err := url.Parse(text); {
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "":
		return pos.Errorf("%s must be a URL that starts with http:// or https://", what)
	case address.User != nil:
		return pos.Errorf("%s holds a credential; remove it, and give the key in a header or in the agent's environment", what)
	}
	return nil
}
