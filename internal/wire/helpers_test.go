package wire

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/offbook-dev/offbook/internal/wire/sse"
	"github.com/offbook-dev/offbook/kit/llm"
)

var dialects = []Dialect{Chat, Responses, Anthropic, Gemini}

func endpoint(d Dialect) Endpoint { return Endpoint{Kind: Generate, Dialect: d} }

// events writes each piece of data as one event.
func events(data ...string) string {
	var body strings.Builder
	for _, item := range data {
		body.WriteString("data: " + strings.ReplaceAll(item, "\n", " ") + "\n\n")
	}
	return body.String()
}

// describe writes parts on one line, without what they keep for their dialect.
func describe(parts []llm.Part) string {
	var words []string
	for _, part := range parts {
		detail := part.Text
		switch {
		case part.Call != nil:
			detail = fmt.Sprintf("%s %s %s", part.Call.ID, part.Call.Name, part.Call.Args)
			if part.Call.BadArgs != "" {
				detail += " bad:" + part.Call.BadArgs
			}
		case part.Result != nil:
			detail = fmt.Sprintf("%s %s %s", part.Result.CallID, part.Result.Name, part.Result.Text)
			for _, media := range part.Result.Media {
				detail += " " + describeMedia(media)
			}
			if part.Result.IsError {
				detail += " failed"
			}
		case part.Media != nil:
			detail = describeMedia(*part.Media)
		}
		if part.Signature != "" {
			detail += "~" + part.Signature
		}
		words = append(words, fmt.Sprintf("%s(%s)", part.Kind, detail))
	}
	return strings.Join(words, " ")
}

func describeMedia(media llm.Media) string {
	return media.Type + ":" + string(media.Data) + media.URL + media.FileID
}

func describeMessages(messages []llm.Message) string {
	var lines []string
	for _, message := range messages {
		lines = append(lines, fmt.Sprintf("%s: %s", message.Role, describe(message.Parts)))
	}
	return strings.Join(lines, "\n")
}

func describeReply(reply *llm.Response) string {
	if reply == nil {
		return "nil"
	}
	text := strings.TrimSpace(describe(reply.Message.Parts) + " -> " + string(reply.Stop))
	for _, message := range reply.Alternatives {
		text += " | " + describe(message.Parts)
	}
	if reply.Usage != nil {
		text += fmt.Sprint(" ", *reply.Usage)
	}
	return text
}

// replyCase is a reply's body and its reading.
type replyCase struct {
	name, body string
	want       string   // as describeReply writes it; usage is {input output read written reasoning}
	err        string   // part of the error
	back       []string // what a request must hold that sends the reply back
}

func checkReplies(t *testing.T, d Dialect, cases []replyCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			reply, err := DecodeResponse(endpoint(d), http.StatusOK, "", []byte(c.body))
			if got := describeReply(reply); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			if (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
				t.Fatalf("error %v, want %s", err, cmp.Or(c.err, "none"))
			}
			if len(c.back) == 0 {
				return
			}
			_, body, err := EncodeRequest(d, llm.Request{Model: "m", Messages: []llm.Message{reply.Message}}, false)
			for _, want := range c.back {
				if !strings.Contains(string(body), want) {
					t.Errorf("sent back as %s (%v)\nwhich lacks %s", body, err, want)
				}
			}
		})
	}
}

// checkRequest compares a request's messages, tools and settings with their description.
func checkRequest(t *testing.T, d Dialect, body, want string) *Request {
	t.Helper()
	r, err := DecodeRequest(endpoint(d), []byte(body))
	if err != nil {
		t.Fatal(err)
	}
	got := describeMessages(r.Messages)
	for _, tool := range r.Tools {
		got += strings.TrimRight(fmt.Sprintf("\ntool %s %s", tool.Name, tool.Schema), " ")
	}
	if r.ToolChoice != (llm.ToolChoice{}) {
		got += fmt.Sprintf("\nchoice %+v", r.ToolChoice)
	}
	if r.Output != nil {
		got += fmt.Sprintf("\noutput %s", r.Output.Schema)
	}
	if want = strings.TrimPrefix(want, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	return r
}

// spoken feeds a stream to a Decoder and joins the text that it hands on.
func spoken(d Dialect, body []byte) string {
	var message llm.Message
	decoder := NewDecoder(d)
	for _, block := range sse.Split(body) {
		if event, ok := sse.Parse(block); ok {
			parts, _ := decoder.Feed(event) // callers check the error, through DecodeResponse
			message.Parts = append(message.Parts, parts...)
		}
	}
	return message.Text()
}

func call(id, name, args string) llm.Part {
	return llm.Part{Kind: llm.PartToolCall, Call: &llm.ToolCall{ID: id, Name: name, Args: []byte(args)}}
}

func replyOf(parts ...llm.Part) *llm.Response {
	return &llm.Response{ID: "r1", Message: llm.Message{Role: llm.RoleAssistant, Parts: parts}}
}
