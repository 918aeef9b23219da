package provider

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/offbook-dev/offbook/internal/redact"
	"github.com/offbook-dev/offbook/internal/wire"
	"github.com/offbook-dev/offbook/kit/llm"
)

// host is a server of one dialect.
type host struct {
	service service
	base    *url.URL
	key     string
	bearer  bool // the key goes in Authorization, whatever the dialect
	client  *http.Client
}

func (s service) find(options *Options) (*host, error) {
	address, source := setting(options.BaseURL, "Options.BaseURL", s.addresses)
	base, err := url.Parse(cmp.Or(address, "https://"+s.home))
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" {
		// The address is not repeated, because it may hold a password.
		return nil, fmt.Errorf("%s must be a URL such as http://127.0.0.1:8080", source)
	}
	key, source := setting(options.APIKey, "Options.APIKey", s.keys)
	if key == "" && strings.EqualFold(base.Hostname(), s.home) {
		return nil, fmt.Errorf("there is no key for %s; set %s, or point %s to a server that needs none", s.home, s.keys[0], s.addresses[0])
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, fmt.Errorf("%s holds a line break or another character that no key has; copy the key again", source)
	}
	return &host{service: s, base: base, key: key, bearer: source == bearerVariable, client: &http.Client{
		Transport: options.Transport,
		// net/http would carry X-Api-Key to any other host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// setting returns an option, or else the first variable that is set, and the name of where it came from.
func setting(option, name string, variables []string) (value, source string) {
	if value = strings.TrimSpace(option); value != "" {
		return value, name
	}
	for _, variable := range variables {
		if value = strings.TrimSpace(os.Getenv(variable)); value != "" {
			return value, variable
		}
	}
	return "", ""
}

// address joins the base and a path that begins with the version.
func (h *host) address(path string) string {
	path, query, _ := strings.Cut(path, "?")
	root := strings.TrimRight(h.base.EscapedPath(), "/")
	// OpenAI's base URLs hold the version, whatever it is called. People add it to the others' too.
	if h.service.upstream == "openai" && root != "" || strings.HasSuffix(root, h.service.version) {
		path = strings.TrimPrefix(path, h.service.version)
	}
	target := *h.base
	target.RawPath = root + path
	target.Path, _ = url.PathUnescape(target.RawPath) // Both halves are escaped paths.
	target.RawQuery = strings.Trim(target.RawQuery+"&"+query, "&")
	return target.String()
}

func (h *host) send(ctx context.Context, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.address(path), bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	if h.bearer {
		wire.Authorize(h.service.dialect, request.Header, "")
		request.Header.Set("Authorization", "Bearer "+h.key)
	} else {
		wire.Authorize(h.service.dialect, request.Header, h.key)
	}
	response, err := h.client.Do(request)
	if err == nil {
		return response, nil
	}
	err = fmt.Errorf("%s: %w", h.base.Host, withoutURL(err))
	if _, lasting := errors.AsType[*tls.CertificateVerificationError](err); lasting || errors.Is(err, http.ErrSchemeMismatch) {
		return nil, err
	}
	return nil, fmt.Errorf("%w: %w", llm.ErrConnection, err)
}

// withoutURL drops the address from an error, since its query may hold a key.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// secrets takes credentials out of a text.
type secrets func(text string) string

// shortestKey spares placeholders such as "ollama", which are ordinary words in an error.
const shortestKey = 8

func (h *host) secrets() secrets {
	redactor := redact.New(nil)
	redactor.Learn(h.key)
	redactor.LearnURL(h.base)
	return func(text string) string {
		if text = redactor.Secrets(text); len(h.key) >= shortestKey {
			text = strings.ReplaceAll(text, h.key, redact.Placeholder)
		}
		return text
	}
}
