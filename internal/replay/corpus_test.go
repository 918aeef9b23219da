package replay_test

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/jsontext"
	"github.com/offbook-dev/offbook/internal/match"
	"github.com/offbook-dev/offbook/internal/wire"
)

// eachCall runs check on the real calls to models, and requires that it had something to check in enough of them.
func eachCall(t *testing.T, enough int, check func(file string, endpoint wire.Endpoint, call cassette.Exchange) (checked bool)) {
	t.Helper()
	root := os.Getenv("OFFBOOK_CORPUS")
	if root == "" {
		t.Skip("set OFFBOOK_CORPUS to the folder that holds wire/")
	}
	files, _ := filepath.Glob(filepath.Join(root, "wire", "*", "*.json"))
	count := 0
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, x := range gjson.GetBytes(text, "exchanges").Array() {
			address, _ := url.Parse(x.Get("request.url").Str)
			endpoint := wire.Recognize(x.Get("request.method").Str, address.Path, address.Query())
			if endpoint.Kind == wire.Generate && check(file, endpoint, exchange(post(x.Get("request.body").Str), x.Get("response.body").Str)) {
				count++
			}
		}
	}
	if t.Log(count, "calls"); count < enough {
		t.Errorf("want at least %d", enough)
	}
}

func TestCorpusRepliesAreRebound(t *testing.T) {
	eachCall(t, 150, func(file string, endpoint wire.Endpoint, call cassette.Exchange) bool {
		said := func(body string) (text string) {
			if decoded, err := wire.DecodeResponse(endpoint, 200, "", []byte(body)); err == nil {
				for _, toolCall := range decoded.Message.ToolCalls() {
					text += string(toolCall.Args) + "\n"
				}
				text += decoded.Message.Text()
			}
			return text
		}
		// Two words stand in for an id, since a stream is sure to split them.
		before := said(call.Response.Body)
		id := regexp.MustCompile(`[A-Z][a-z]{3,} [a-zA-Z]{2,}|[A-Z][a-z]{4,}`).FindString(before)
		if id == "" {
			return false
		}
		call.Request = post(`["` + id + `"]`)
		after := said(reply(t, play(parse(t, match.Written{Bind: []string{id + "|doc-new"}}), call), post(`["doc-new"]`)))
		if want := strings.ReplaceAll(before, id, "doc-new"); after != want {
			t.Errorf("%s:\ngot  %.300q\nwant %.300q", file, after, want)
		}
		return true
	})
}

func TestCorpusResultsAreIgnored(t *testing.T) {
	eachCall(t, 40, func(file string, endpoint wire.Endpoint, call cassette.Exchange) (checked bool) {
		request, err := wire.DecodeRequest(endpoint, []byte(call.Request.Body))
		if err != nil {
			return false
		}
		for _, message := range request.Messages {
			for _, part := range message.Parts {
				if part.Result == nil || part.Result.Name == "" || strings.Count(call.Request.Body, jsontext.Quote(part.Result.Text)) != 1 {
					continue
				}
				other := post(strings.Replace(call.Request.Body, jsontext.Quote(part.Result.Text), `"other"`, 1))
				for tool, ignored := range map[string]bool{part.Result.Name: true, "another": false} {
					if _, _, err := play(match.Rules{IgnoreResults: []string{tool}}, call).Take(other); (err == nil) != ignored {
						t.Errorf("%s, ignoring %s: %v", file, tool, err)
					}
				}
				checked = true
			}
		}
		return checked
	})
}
