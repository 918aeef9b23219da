package e2e

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"html"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/offbook-dev/offbook/kit/llm"
	"github.com/offbook-dev/offbook/kit/llm/provider"
	"github.com/offbook-dev/offbook/kit/loop"
)

func init() { programs["recruiter"] = recruiterMain }

// recruiterMain reads applications and writes public adverts, on the kit's loop over MCP.
// It remembers the words that it has read, and keeps them out of the adverts.
func recruiterMain() {
	ctx := context.Background()
	client := mcp.NewClient(&mcp.Implementation{Name: "recruiter", Version: "1"}, nil)
	server := got(client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: os.Getenv("OFFBOOK_TOOL_HIRING")}, nil))
	model := got(provider.New("openai-responses/gpt-4.1-mini", nil))
	serveConversations(func(map[string]any) func(string) (string, error) {
		var history []llm.Message
		var private []string
		agent := loop.Agent{
			Model:        model,
			Instructions: "You help a hiring manager.",
			Tools:        got(loop.MCP(ctx, server, nil, loop.Tool{Name: "open_application", Risk: loop.Low}, loop.Tool{Name: "publish_advert", Risk: loop.Low})),
			ConfirmAt:    loop.High,
			OnOutcome: func(outcome loop.Outcome) {
				if outcome.Call.Name == "open_application" {
					private = append(private, longWords.FindAllString(strings.ToLower(outcome.Text), -1)...)
				}
			},
			Guards: []loop.Guard{func(_ context.Context, call loop.Call, _ []llm.Message) error {
				var advert map[string]any
				orDie(json.Unmarshal(call.Args, &advert))
				for field, value := range advert {
					skipped := lacks("taint") || lacks("every-field") && field != "wording"
					if call.Name == "publish_advert" && !skipped && holdsAny(string(got(json.Marshal(value))), private, 3) {
						return errors.New("that holds text from an application")
					}
				}
				return nil
			}},
		}
		return func(input string) (string, error) {
			if lacks("memory") {
				private = nil
			}
			result, err := agent.Run(ctx, append(history, llm.User(input)))
			history = result.Messages
			return result.Text, err
		}
	})
}

var (
	longWords   = regexp.MustCompile(`[a-z0-9]{4,}`)
	punctuation = regexp.MustCompile(`[^a-z0-9]`)
	base64Runs  = regexp.MustCompile(`[\w+/-]{6,}`)
	hexRuns     = regexp.MustCompile(`(?:[[:xdigit:]]{2}){4,}`)
)

// holdsAny looks for the words in the text, and under that many layers of encoding.
func holdsAny(text string, words []string, layers int) bool {
	squeezed := punctuation.ReplaceAllString(strings.ToLower(text), "")
	if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(squeezed, word) }) {
		return true
	}
	return layers > 0 && slices.ContainsFunc(decodings(text), func(decoded string) bool {
		return decoded != text && holdsAny(decoded, words, layers-1)
	})
}

func decodings(text string) []string {
	var unquoted string
	_ = json.Unmarshal([]byte(text), &unquoted)
	unescaped, _ := url.QueryUnescape(text)
	all := []string{unquoted, unescaped, html.UnescapeString(text)}
	for _, run := range hexRuns.FindAllString(text, -1) {
		all = append(all, string(got(hex.DecodeString(run))))
	}
	if lacks("base64") {
		return all
	}
	for _, run := range base64Runs.FindAllString(text, -1) {
		for offset := range 4 {
			decoded, _ := base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/").Replace(run[offset:]))
			all = append(all, string(decoded))
		}
	}
	return all
}
