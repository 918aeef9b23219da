// Package provider has the clients that speak to real models, and to recordings of them.
//
//	model, err := provider.New("anthropic/claude-haiku-4-5", nil)
//
// A name is a prefix and the provider's own name for the model. Any host of the dialect will do.
//
//	openai/            Chat Completions    OPENAI_BASE_URL         OPENAI_API_KEY
//	openai-responses/  Responses           OPENAI_BASE_URL         OPENAI_API_KEY
//	anthropic/         Anthropic Messages  ANTHROPIC_BASE_URL      ANTHROPIC_API_KEY or ANTHROPIC_AUTH_TOKEN
//	gemini/            Gemini              GOOGLE_GEMINI_BASE_URL  GEMINI_API_KEY or GOOGLE_API_KEY
//
// These are the variables of the providers' own SDKs, so `offbook test` scripts, records and
// replays an agent that is built on [New] with no change to it. [Recorded] replays the same
// cassettes with no gateway.
package provider

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/price"
	"github.com/offbook-dev/offbook/internal/wire"
	"github.com/offbook-dev/offbook/kit/llm"
)

// Options are for New. The zero value, like nil, takes everything from the environment.
type Options struct {
	// BaseURL is the address as the provider's SDK takes it, such as http://127.0.0.1:8080/v1.
	// It overrides the variable, and so also the redirection by `offbook test`.
	BaseURL string
	// APIKey overrides the variable, whose key is otherwise sent to whatever the address is.
	APIKey string
	// Prices add to and override the built-in ones, by model name.
	Prices map[string]Price
	Retry  llm.Retry
	// Transport is http.DefaultTransport if nil.
	Transport http.RoundTripper
}

// Price is in dollars for a million tokens. Cached tokens with no price of their own cost as much as other input.
type Price struct {
	Input, Output         float64
	CacheRead, CacheWrite *float64
}

// Client is an llm.Client and an llm.Embedder. It is metered, and it retries.
type Client struct {
	service service
	model   string
	prices  *price.Table
	retry   llm.Retry
	send    sender
	secrets secrets
}

// New returns a client of the model with a name such as "openai/gpt-4.1-mini". It needs a key only
// for the provider's own address.
//
// The client follows no redirect, keeps its key out of its errors, and refuses a reply of more than
// 64 MiB. If the context has no deadline, it gives each attempt ten minutes.
func New(name string, options *Options) (*Client, error) {
	if options == nil {
		options = &Options{}
	}
	client, err := newClient(name, options.Prices, options.Retry)
	if err != nil {
		return nil, err
	}
	host, err := client.service.find(options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	client.send, client.secrets = host.send, host.secrets()
	return client, nil
}

func newClient(name string, prices map[string]Price, retry llm.Retry) (*Client, error) {
	prefix, model, _ := strings.Cut(strings.TrimSpace(name), "/")
	service, ok := services[strings.ToLower(prefix)]
	if !ok || model == "" {
		return nil, fmt.Errorf("%q is not a name such as openai/gpt-4.1-mini; write %s/ and then the model",
			name, strings.Join(slices.Sorted(maps.Keys(services)), "/ or "))
	}
	rates := map[string]price.Rate{}
	for model, given := range prices {
		for _, dollars := range []*float64{&given.Input, &given.Output, given.CacheRead, given.CacheWrite} {
			if valid := dollars == nil || *dollars >= 0; !valid {
				return nil, fmt.Errorf("the prices of %s must be zero or more", model)
			}
		}
		rates[model] = price.Rate(given)
	}
	return &Client{service: service, model: model, prices: price.New(rates), retry: retry}, nil
}

func (c *Client) cost(asked, answered string, usage *llm.Usage) *float64 {
	if usage != nil {
		if usd, known := c.prices.CostOfReply(asked, answered, *usage); known {
			return &usd
		}
	}
	return nil
}

// service is how a dialect's SDKs find their provider.
type service struct {
	dialect  wire.Dialect
	upstream string // the first segment of a path in a cassette
	home     string
	version  string // the first segment of a path at the provider
	// addresses and keys are variables, of which the first that is set counts.
	addresses, keys []string
}

const bearerVariable = "ANTHROPIC_AUTH_TOKEN"

var services = map[string]service{
	"openai":           openAI(wire.Chat),
	"openai-responses": openAI(wire.Responses),
	"anthropic": {
		wire.Anthropic, "anthropic", "api.anthropic.com", "/v1",
		[]string{"ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL", "ANTHROPIC_API_BASE"}, []string{"ANTHROPIC_API_KEY", bearerVariable},
	},
	"gemini": {
		wire.Gemini, "gemini", "generativelanguage.googleapis.com", "/v1beta",
		[]string{"GOOGLE_GEMINI_BASE_URL", "GEMINI_API_BASE"}, []string{"GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"},
	},
}

func openAI(dialect wire.Dialect) service {
	return service{dialect, "openai", "api.openai.com", "/v1", []string{"OPENAI_BASE_URL", "OPENAI_API_BASE"}, []string{"OPENAI_API_KEY"}}
}
