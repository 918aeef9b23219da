package agent

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/internal/httpwire"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/template"
)

func (v *visitor) request(ctx context.Context, q Question, spec *suite.WebRequest) (*http.Request, error) {
	address, err := v.address(spec.URL, q)
	if err != nil {
		return nil, err
	}
	body, contentType, err := v.body(q, spec)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, spec.Method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, httpwire.CauseOf(ctx, err)
	}
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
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

func (v *visitor) body(q Question, spec *suite.WebRequest) (body []byte, contentType string, err error) {
	scope := v.scope(q)
	switch {
	case spec.Body != nil:
		body, err = template.RenderJSON(v.spread(spec.Body), scope)
		return body, "application/json", err
	case spec.Form != nil:
		form := url.Values{}
		for _, field := range spec.Form {
			value, err := field.Value.Render(scope)
			if err != nil {
				return nil, "", err
			}
			form.Set(field.Name, value)
			q.Redactor.LearnEnviron([]string{field.Name + "=" + value})
		}
		return []byte(form.Encode()), "application/x-www-form-urlencoded", nil
	}
	return nil, "", nil
}

func messageName(index int) string { return suite.HistoryName + "." + strconv.Itoa(index) }

// spread puts a placeholder for each message where {{history}} is an item of a list.
func (v *visitor) spread(n *source.Node) *source.Node {
	out := &source.Node{Kind: n.Kind, Pos: n.Pos, Raw: n.Raw, Fields: slices.Clone(n.Fields)}
	for i := range out.Fields {
		out.Fields[i].Value = v.spread(out.Fields[i].Value)
	}
	for _, item := range n.Items {
		if name, _ := template.Parse(item.Raw).Sole(); name != suite.HistoryName {
			out.Items = append(out.Items, v.spread(item))
			continue
		}
		for i := range v.history {
			out.Items = append(out.Items, &source.Node{Kind: source.String, Pos: item.Pos, Raw: "{{" + messageName(i) + "}}"})
		}
	}
	return out
}

func (v *visitor) scope(q Question) template.Scope {
	scope := q.Scope
	scope.Builtins, scope.Typed = map[string]string{}, v.typed
	maps.Copy(scope.Builtins, q.Scope.Builtins)
	maps.Copy(scope.Builtins, v.builtins)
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
