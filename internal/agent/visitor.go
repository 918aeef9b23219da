package agent

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"

	"github.com/offbook-dev/offbook/internal/httpwire"
	"github.com/offbook-dev/offbook/internal/process"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/term"
)

var errNoReply = errors.New("the agent gave no reply")

// visitor is one session with a service, with its own cookies, id and captured values.
type visitor struct {
	spec     *suite.Service
	client   *http.Client
	builtins map[string]string
}

func (s *service) newVisitor() *visitor { return s.visitorOf(s.server) }

func (s *service) visitorOf(running *server) *visitor {
	jar, _ := cookiejar.New(nil) // It cannot fail.
	v := &visitor{spec: s.spec, builtins: map[string]string{"uuid": newUUID()}, client: &http.Client{
		Jar: jar, Transport: httpwire.Transport(),
		CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
			if next.URL.Host != earlier[0].URL.Host || len(earlier) >= 10 {
				return http.ErrUseLastResponse // The headers may hold keys.
			}
			return nil
		},
	}}
	if running != nil {
		v.builtins["port"] = running.port
	}
	for _, request := range append([]suite.WebRequest{s.spec.Chat}, s.spec.Before...) {
		for name := range request.Capture {
			v.builtins[name] = ""
		}
	}
	return v
}

func newUUID() string {
	var id [16]byte
	rand.Read(id[:])
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

func (v *visitor) arrive(ctx context.Context, q Question) error {
	for i := range v.spec.Before {
		if _, err := v.exchange(ctx, q, &v.spec.Before[i]); err != nil {
			return err
		}
	}
	return nil
}

func (v *visitor) say(ctx context.Context, q Question) (string, error) {
	reply, err := v.exchange(ctx, q, &v.spec.Chat)
	if err != nil {
		return "", err
	}
	if failure, ok := reply.failure(); ok {
		return "", fmt.Errorf("the agent's stream reported an error: %s", excerpt(q, failure))
	}
	answer, ok := reply.answer(v.spec.Answer)
	if !ok {
		return "", v.spec.Chat.Pos.Errorf("the agent's reply has nothing at the `answer` path %q: %s", v.spec.Answer, excerpt(q, reply.body))
	}
	return answer, nil
}

func (v *visitor) ready(ctx context.Context, q Question) bool {
	if v.spec.Ready.String() == "" {
		return true
	}
	_, err := v.exchange(ctx, q, &suite.WebRequest{Method: http.MethodGet, URL: v.spec.Ready})
	return err == nil
}

func (v *visitor) exchange(ctx context.Context, q Question, spec *suite.WebRequest) (*webReply, error) {
	request, err := v.request(ctx, q, spec)
	if err != nil {
		return nil, spec.Pos.Errorf("%v", err)
	}
	q.Redactor.LearnHeader(request.Header)
	q.Redactor.LearnURL(request.URL)
	what := request.Method + " " + request.URL.Path
	reply, err := v.fetch(request, q)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, fmt.Errorf("%w to %s: %w", errNoReply, what, httpwire.CauseOf(ctx, err))
	case reply.status >= http.StatusMultipleChoices:
		return nil, fmt.Errorf("the agent answered %d to %s: %s", reply.status, what, excerpt(q, reply.body))
	}
	for name, path := range spec.Capture {
		// A later reply need not repeat what an earlier one gave.
		if value, ok := reply.find(path); ok {
			v.builtins[name] = value
			q.Redactor.LearnEnviron([]string{name + "=" + value})
		} else if v.builtins[name] == "" {
			return nil, spec.Pos.Errorf("the reply to %s has nothing to capture at %q", what, path)
		}
	}
	return reply, nil
}

func (v *visitor) fetch(request *http.Request, q Question) (*webReply, error) {
	response, err := v.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	q.Redactor.LearnHeader(http.Header{"Set-Cookie": response.Header["Set-Cookie"]})
	plain, err := httpwire.Decompress(response.Body, response.Header.Get("Content-Encoding"))
	if err != nil {
		return nil, err
	}
	defer plain.Close()
	body, err := io.ReadAll(io.LimitReader(plain, process.MaxStdout+1))
	if len(body) > process.MaxStdout {
		err = fmt.Errorf("it is larger than %d MiB", process.MaxStdout>>20)
	}
	return &webReply{status: response.StatusCode, contentType: response.Header.Get("Content-Type"), body: string(body)}, err
}

func (v *visitor) request(ctx context.Context, q Question, spec *suite.WebRequest) (*http.Request, error) {
	address, err := v.address(spec.URL, q)
	if err != nil {
		return nil, err
	}
	var body []byte
	if spec.Body != nil {
		if body, err = template.RenderJSON(spec.Body, v.scope(q)); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, cmp.Or(spec.Method, http.MethodPost), address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, httpwire.CauseOf(ctx, err)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for _, header := range spec.Headers {
		value, err := header.Value.Render(v.scope(q))
		if err != nil {
			return nil, err
		}
		request.Header.Set(header.Name, value)
	}
	// The service may close an idle connection just as it is reused, and a turn must not be sent twice.
	request.Host, request.Close = cmp.Or(request.Header.Get("Host"), request.Host), true
	return request, nil
}

func (v *visitor) scope(q Question) template.Scope {
	scope := q.Scope
	scope.Builtins = v.builtins
	return scope
}

// address escapes every value but one that opens the URL, which gives its host.
func (v *visitor) address(text template.Template, q Question) (*url.URL, error) {
	_, opening := template.Leading(text.String())
	rendered, err := text.RenderQuoted(v.scope(q), func(value string) string {
		if opening > 0 {
			opening = 0
			return value
		}
		return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
	})
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(rendered)
	if err == nil && address.Host == "" && text.String() != v.spec.Chat.URL.String() {
		var base *url.URL
		if base, err = v.address(v.spec.Chat.URL, q); err == nil {
			address = base.ResolveReference(address)
		}
	}
	if err != nil || address.Host == "" {
		return nil, fmt.Errorf("%s does not give a URL", text)
	}
	return address, nil
}

func excerpt(q Question, body string) string {
	return term.Clip(q.Redactor.Body(strings.TrimSpace(body)), 500)
}
