package provider_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/llm/provider"
)

const (
	key      = "test-key-0123456789abcdef"
	chatOK   = `{"choices":[{"message":{"role":"assistant","content":"ok"},"finish_reason":"stop"}],"usage":{"prompt_tokens":2,"completion_tokens":1}}`
	chatHead = "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":\"Hel\"}}]}\n\n"
	chatTail = "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":\"lo\"},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n"
)

// transport answers in memory, so that no request leaves the process.
type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func answer(status int, body string, header ...string) *http.Response {
	response := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}
	for i := 0; i < len(header); i += 2 {
		response.Header.Set(header[i], header[i+1])
	}
	return response
}

// onlyVariables leaves just the given NAME=VALUE of the SDKs' variables.
func onlyVariables(t *testing.T, variables string) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if vendor, _, _ := strings.Cut(name, "_"); vendor == "OPENAI" || vendor == "ANTHROPIC" || vendor == "GEMINI" || vendor == "GOOGLE" {
			t.Setenv(name, "")
		}
	}
	for variable := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func TestWhereACallGoes(t *testing.T) {
	for _, row := range []struct{ name, variables, base, key, want string }{
		{"openai/m", "OPENAI_API_KEY=k", "", "", "https://api.openai.com/v1/chat/completions Bearer k"},
		{"OpenAI-Responses/m", "OPENAI_API_KEY=k", "", " own\n", "https://api.openai.com/v1/responses Bearer own"},
		{"anthropic/m", "ANTHROPIC_API_KEY=k", "", "", "https://api.anthropic.com/v1/messages k"},
		{"anthropic/m", "ANTHROPIC_AUTH_TOKEN=t", "https://a.invalid/x/v1/", "", "https://a.invalid/x/v1/messages Bearer t"},
		{"gemini/m", "GOOGLE_API_KEY=k", "", "", "https://generativelanguage.googleapis.com/v1beta/models/m:generateContent k"},
		{"gemini/m", "GEMINI_API_BASE=http://a.invalid/v1beta", "", "", "http://a.invalid/v1beta/models/m:generateContent "},
		{"openai/org/m", "OPENAI_BASE_URL=http://a.invalid", "", "", "http://a.invalid/v1/chat/completions "},
		{"openai/m", "OPENAI_BASE_URL=http://a.invalid", "http://b.invalid/v4?version=1", "", "http://b.invalid/v4/chat/completions?version=1 "},
	} {
		onlyVariables(t, row.variables)
		var got string
		client := must(provider.New(row.name, &provider.Options{BaseURL: row.base, APIKey: row.key, Transport: transport(func(r *http.Request) (*http.Response, error) {
			got = r.URL.String() + " " + r.Header.Get("Authorization") + r.Header.Get("X-Api-Key") + r.Header.Get("X-Goog-Api-Key")
			return answer(http.StatusNotFound, "no"), nil
		})}))(t)
		if _, _ = client.Generate(t.Context(), ask("x")); got != row.want {
			t.Errorf("%+v went to %s", row, got)
		}
	}
}

func TestBadSettings(t *testing.T) {
	for _, row := range []struct {
		name, variables string
		options         *provider.Options
		want            string
	}{
		{"gpt-4o", "", nil, "write anthropic/ or gemini/ or openai/ or openai-responses/"},
		{"openai/", "", nil, "is not a name"},
		{"openai/m", "", nil, "no key for api.openai.com; set OPENAI_API_KEY"},
		{"anthropic/m", "OPENAI_API_KEY=k", &provider.Options{BaseURL: "https://API.anthropic.com:443"}, "set ANTHROPIC_API_KEY"},
		{"gemini/m", "GOOGLE_GEMINI_BASE_URL=user:" + key + "@a.invalid", nil, "GOOGLE_GEMINI_BASE_URL must be a URL"},
		{"openai/m", "", &provider.Options{APIKey: key + "\nx"}, "Options.APIKey holds a line break"},
		{"openai/m", "", &provider.Options{Prices: map[string]provider.Price{"m": {CacheRead: new(-1.0)}}}, "prices of m"},
	} {
		onlyVariables(t, row.variables)
		_, err := provider.New(row.name, row.options)
		if wantError(t, err, nil, row.want); strings.Contains(err.Error(), key) {
			t.Errorf("the key is in %v", err)
		}
	}
}

func inMemory(t *testing.T, name string, reply transport) *provider.Client {
	return must(provider.New(name, &provider.Options{BaseURL: "http://model.invalid", APIKey: key, Transport: reply}))(t)
}

func TestAKeyIsNeverInAnError(t *testing.T) {
	for _, secret := range []string{key, "short-key"} {
		replies := map[string]func() (*http.Response, error){
			"transport": func() (*http.Response, error) { return nil, errors.New("refused " + secret) },
			"address":   func() (*http.Response, error) { return nil, errors.New("refused") },
			"error":     func() (*http.Response, error) { return answer(401, `{"error":{"message":"bad `+secret+`"}}`), nil },
			"escaped": func() (*http.Response, error) {
				return answer(401, `{"error":{"message":"`+strings.ReplaceAll(secret, "-", `\u002d`)+`"}}`), nil
			},
			"stream": func() (*http.Response, error) { return answer(200, chatHead+"event: error\ndata: "+secret+"\n\n"), nil },
		}
		for pad := range 60 { // One of these is shortened in the middle of the key.
			replies[fmt.Sprint("page ", pad)] = func() (*http.Response, error) { return answer(200, strings.Repeat("xxxxx", pad)+secret), nil }
		}
		for name, reply := range replies {
			client := must(provider.New("openai/m", &provider.Options{
				BaseURL: "http://model.invalid?key=" + secret, APIKey: secret, Retry: llm.Retry{Attempts: 1},
				Transport: transport(func(*http.Request) (*http.Response, error) { return reply() }),
			}))(t)
			_, err := client.Generate(t.Context(), streaming(new(string)))
			_, embedErr := client.Embed(t.Context(), llm.EmbedRequest{Texts: []string{"x"}})
			if text := fmt.Sprint(err, embedErr); err == nil || embedErr == nil || strings.Contains(text, secret[:5]) {
				t.Errorf("%s: got %s", name, text)
			}
			if name == "transport" {
				wantError(t, err, llm.ErrConnection, "model.invalid: refused [REDACTED]")
			}
		}
	}
}

func TestARedirectIsNotFollowed(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was followed") }))
	defer other.Close()
	first := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer first.Close()
	client := must(provider.New("gemini/m", &provider.Options{BaseURL: first.URL, APIKey: key}))(t)
	_, err := client.Generate(t.Context(), ask("x"))
	wantError(t, err, nil, "redirect (status 307)")
	_, err = client.Embed(t.Context(), llm.EmbedRequest{Texts: []string{"x"}})
	wantError(t, err, nil, "redirect (status 307)")
}

func TestAnUntrustedCertificateIsNotRetried(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, err := must(provider.New("openai/m", &provider.Options{BaseURL: server.URL, APIKey: key}))(t).Generate(t.Context(), ask("x"))
	if wantError(t, err, nil, "certificate"); errors.Is(err, llm.ErrConnection) {
		t.Errorf("got %v", err)
	}
}

func TestEmbed(t *testing.T) {
	calls := 0
	client := inMemory(t, "openai/text-embedding-3-small", func(r *http.Request) (*http.Response, error) {
		if calls++; calls == 2 {
			return answer(http.StatusTooManyRequests, "", "Retry-After", "0"), nil
		}
		var items []string
		for _, text := range textsIn(t, r) {
			items = append(items, `{"embedding":[`+text+`]}`)
		}
		return answer(http.StatusOK, `{"data":[`+strings.Join(items, ",")+`],"usage":{"prompt_tokens":500000}}`), nil
	})
	var request llm.EmbedRequest
	for i := range 150 {
		request.Texts = append(request.Texts, fmt.Sprint(i, ",1"))
	}
	ctx, cancel := llm.WithBudget(t.Context(), llm.Limits{CostUSD: 0.02})
	defer cancel()
	got := must(llm.Embedder(client).Embed(ctx, request))(t)
	if calls != 3 || len(got.Vectors) != 150 || got.Vectors[149][0] != 149 || got.Usage.Input != 1e6 || *got.CostUSD != 0.02 {
		t.Errorf("after %d calls, got %d vectors for %+v and $%v", calls, len(got.Vectors), got.Usage, *got.CostUSD)
	}
	_, err := client.Embed(ctx, request)
	wantError(t, err, llm.ErrBudget)

	for want, request := range map[string]llm.EmbedRequest{
		"text 2 is empty": {Texts: []string{"1", ""}}, "-1 dimensions": {Dimensions: -1},
		"2 dimensions, not 1": {Texts: []string{"1", "1,2"}}, "1 dimensions, not 8": {Texts: []string{"1"}, Dimensions: 8},
	} {
		_, err := client.Embed(t.Context(), request)
		wantError(t, err, nil, want)
	}
	_, err = inMemory(t, "anthropic/m", nil).Embed(t.Context(), request)
	wantError(t, err, nil, "anthropic has no embeddings")

	gemini := inMemory(t, "gemini/gemini-embedding-001", func(*http.Request) (*http.Response, error) {
		return answer(http.StatusOK, `{"embeddings":[{"values":[1]}]}`), nil
	})
	if got := must(gemini.Embed(t.Context(), llm.EmbedRequest{Texts: []string{"x"}}))(t); got.Usage != nil || got.CostUSD != nil {
		t.Errorf("with no usage reported, got %+v", got)
	}
}

func textsIn(t *testing.T, r *http.Request) []string {
	var body struct{ Input []string }
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		t.Error(err)
	}
	return body.Input
}
