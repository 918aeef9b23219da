package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/kit/llm"
)

const corpusExchanges = 333

type exchange struct {
	Request  struct{ Method, URL, Body string }
	Response struct {
		Status  int
		Headers map[string]string
		Body    string
	}
}

func (x exchange) decode(e Endpoint) (*llm.Response, error) {
	return DecodeResponse(e, x.Response.Status, x.Response.Headers["content-type"], []byte(x.Response.Body))
}

// eachExchange runs check on every exchange of the corpus, with those that follow it in its file.
func eachExchange(t *testing.T, check func(t *testing.T, e Endpoint, x exchange, later []exchange)) {
	t.Helper()
	root := os.Getenv("OFFBOOK_CORPUS")
	if root == "" {
		t.Skip("set OFFBOOK_CORPUS to the folder that holds wire/")
	}
	files, _ := filepath.Glob(filepath.Join(root, "wire", "*", "*.json"))
	count := 0
	for _, file := range files {
		var conversation struct{ Exchanges []exchange }
		text, err := os.ReadFile(file)
		if err = cmp.Or(err, json.Unmarshal(text, &conversation)); err != nil {
			t.Fatal(err)
		}
		for i, x := range conversation.Exchanges {
			count++
			t.Run(fmt.Sprint(filepath.Base(file), "#", i), func(t *testing.T) {
				check(t, recognizeURL(t, x.Request.Method, x.Request.URL), x, conversation.Exchanges[i+1:])
			})
		}
	}
	if count < corpusExchanges {
		t.Fatalf("found %d exchanges, want at least %d", count, corpusExchanges)
	}
}

func canonical(args string) string {
	parsed, _ := parseNode(args)
	if parsed.value == nil {
		return "{}"
	}
	return asJSON(parsed.value)
}

func TestCorpusReplies(t *testing.T) {
	eachExchange(t, func(t *testing.T, e Endpoint, x exchange, _ []exchange) {
		chunks := chunksIn(x.Response.Body)
		reply, err := x.decode(e)
		var failure *llm.Error
		if message := chunks[len(chunks)-1].str("error.message"); message != "" {
			if !errors.As(err, &failure) || !strings.HasPrefix(failure.Message, message) || failure.Status < http.StatusBadRequest {
				t.Fatalf("got %#v, want the error %q", err, message)
			}
			if x.Response.Status != http.StatusOK {
				return
			}
		} else if e.Dialect == "" {
			checkOpaque(t, e, x, chunks[0])
			return
		} else if err != nil {
			t.Fatal(err)
		}
		want := oracles[e.Dialect](chunks)
		if got := reply.Message.Text(); got != want.text {
			t.Errorf("text %q, want %q", got, want.text)
		}
		if got := spoken(e.Dialect, []byte(x.Response.Body)); len(chunks) > 1 && got != want.text {
			t.Errorf("the decoder handed on %q, want %q", got, want.text)
		}
		if !slices.EqualFunc(reply.Message.ToolCalls(), want.calls, func(got llm.ToolCall, want plainCall) bool {
			return got.ID == want.id && got.Name == want.name && got.BadArgs == "" && canonical(string(got.Args)) == canonical(want.args)
		}) {
			t.Errorf("calls %s, want %v", asJSON(reply.Message.ToolCalls()), want.calls)
		}
		usage := *cmp.Or(reply.Usage, &llm.Usage{})
		reported := want.input > 0 || strings.Contains(x.Response.Body, `"total_tokens":0}`) && reply.Stop != llm.StopPaused
		if usage.Input != want.input || usage.Output != want.output || (reply.Usage != nil) != reported ||
			usage.CacheRead+usage.CacheWrite > usage.Input || usage.Reasoning > usage.Output {
			t.Errorf("usage %+v, want %d in and %d out", reply.Usage, want.input, want.output)
		}
		if err == nil && (reply.Stop == "" || reply.Model == "" || (reply.Stop == llm.StopToolCalls) != (len(want.calls) > 0)) {
			t.Errorf("model %q stopped with %q after %d calls", reply.Model, reply.Stop, len(want.calls))
		}
		_, sentBack, err := EncodeRequest(e.Dialect, llm.Request{Model: "m", Messages: []llm.Message{reply.Message}}, false)
		for _, signature := range want.signatures {
			if !strings.Contains(string(sentBack), signature) {
				t.Errorf("the signature %.20s… is not sent back (%v)", signature, err)
			}
		}
	})
}

func checkOpaque(t *testing.T, e Endpoint, x exchange, body node) {
	t.Helper()
	want := Free
	switch address := strings.ToLower(x.Request.URL); {
	case strings.Contains(address, "embed"):
		want = Embed
	case strings.HasSuffix(address, "/compact"):
		want = Unknown
	}
	if e.Kind != want {
		t.Fatalf("kind %d, want %d", e.Kind, want)
	}
	model, usage := Billed(e, []byte(x.Request.Body), []byte(x.Response.Body))
	total, got := body.num("usage.total_tokens")+body.num("usageMetadata.totalTokenCount"), cmp.Or(usage, &llm.Usage{})
	if e.Kind != Free && (model == "" || got.Input+got.Output != total || (usage == nil) != (total == 0)) {
		t.Errorf("billed %q for %+v, want %d tokens", model, usage, total)
	}
}

func TestCorpusRequests(t *testing.T) {
	eachExchange(t, func(t *testing.T, e Endpoint, x exchange, _ []exchange) {
		if e.Kind != Generate {
			return
		}
		r, err := DecodeRequest(e, []byte(x.Request.Body))
		if err != nil {
			t.Fatal(err)
		}
		if streamed := len(chunksIn(x.Response.Body)) > 1; r.Model == "" || len(r.Messages) == 0 || streamed && !r.Stream {
			t.Errorf("model %q, %d messages, stream %t", r.Model, len(r.Messages), r.Stream)
		}
		stored := strings.Contains(x.Request.Body, `"previous_response_id"`) || strings.Contains(x.Request.Body, `"conversation"`)
		for _, message := range r.Messages {
			for _, part := range message.Parts {
				if part.Result != nil && part.Result.Name == "" && !stored {
					t.Errorf("the result of %s names no tool", part.Result.CallID)
				}
			}
		}
		if reply, _ := x.decode(e); reply != nil {
			for _, c := range reply.Message.ToolCalls() {
				if !slices.ContainsFunc(r.Tools, func(tool llm.Tool) bool { return tool.Name == c.Name }) {
					t.Errorf("%s was called, and is not among %s", c.Name, asJSON(r.Tools))
				}
			}
		}
		_, body, err := EncodeRequest(e.Dialect, r.Request, r.Stream)
		if err != nil {
			t.Fatal(err)
		}
		again, err := DecodeRequest(e, body)
		if err != nil {
			t.Fatal(err)
		}
		// Anthropic's requests may hold instructions further on, and those move to the front.
		if got, want := describeMessages(withoutSystem(again.Messages)), describeMessages(withoutSystem(r.Messages)); got != want {
			t.Errorf("written and read again:\n%.2000s\nwant\n%.2000s", got, want)
		}
	})
}

func withoutSystem(messages []llm.Message) []llm.Message {
	return slices.DeleteFunc(messages, func(message llm.Message) bool { return message.Role == llm.RoleSystem })
}

// Real clients read the same replies, and sent what they read back in their next request.
func TestCorpusNextRequestHoldsTheReply(t *testing.T) {
	calls, signatures := 0, 0
	eachExchange(t, func(t *testing.T, e Endpoint, x exchange, later []exchange) {
		reply, _ := x.decode(e)
		if reply == nil || len(later) == 0 || reply.Stop != llm.StopToolCalls {
			return
		}
		next, err := DecodeRequest(e, []byte(later[0].Request.Body))
		if err != nil {
			return
		}
		var history []llm.Part
		for _, message := range next.Messages {
			history = append(history, message.Parts...)
		}
		for _, part := range reply.Message.Parts {
			// A recording's request may be older than the reply before it, so only the same id shows the same call.
			at := slices.IndexFunc(history, func(sent llm.Part) bool {
				return part.Kind == llm.PartToolCall && sent.Kind == part.Kind && part.Call.ID != "" && sent.Call.ID == part.Call.ID
			})
			if at >= 0 {
				calls++
				if sent := history[at].Call; sent.Name != part.Call.Name || canonical(string(sent.Args)) != canonical(string(part.Call.Args)) {
					t.Errorf("read %s, but the client sent back %s", asJSON(part.Call), asJSON(sent))
				}
			}
			if part.Signature != "" && strings.Contains(later[0].Request.Body, part.Signature) {
				signatures++
				if !slices.ContainsFunc(history, func(sent llm.Part) bool { return sent.Signature == part.Signature }) {
					t.Errorf("the signature %.20s… was not read from the next request", part.Signature)
				}
			}
		}
	})
	t.Logf("compared %d calls and %d signatures", calls, signatures)
	if calls < 50 || signatures < 10 {
		t.Error("too few were compared")
	}
}
