package toolproxy

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// The test binary is also an MCP server, written by hand so that it can misbehave.
const (
	fakeVariable   = "FAKE_MCP"
	startsVariable = "FAKE_STARTS"
)

func TestMain(m *testing.M) {
	if kind := os.Getenv(fakeVariable); kind != "" {
		serveFake(kind)
		return
	}
	m.Run()
}

func serveFake(kind string) {
	if starts, err := os.OpenFile(os.Getenv(startsVariable), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666); err == nil {
		fmt.Fprint(starts, "x")
	}
	fmt.Println("a banner, which is no message")
	if kind == "stillborn" {
		fmt.Fprintln(os.Stderr, "no such database")
		os.Exit(4)
	}
	f := &fake{kind: kind, say: func(line string) { fmt.Println(line) }}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		f.hear(gjson.Parse(lines.Text()))
	}
}

// fake is of the kind "old", with a handshake, "new", with none, or "brittle", which crashes on server/discover.
type fake struct {
	kind           string
	say            func(line string)
	count          int
	grown          bool
	asker, listen  string
	level, watched string
}

func (f *fake) send(format string, args ...any) {
	f.say(`{"jsonrpc":"2.0",` + fmt.Sprintf(format, args...) + "}")
}

func (f *fake) text(id, text string) {
	f.send(`"id":%s,"result":{"content":[{"type":"text","text":%s}]}`, id, quote(text))
}

func (f *fake) hear(m gjson.Result) {
	const capabilities = `"capabilities":{"tools":{"listChanged":true},"resources":{"subscribe":true},"logging":{}}`
	id, params := m.Get("id").Raw, m.Get("params")
	switch method := m.Get("method").Str; {
	case method == "" && id == `"question"`:
		f.text(f.asker, "you said "+m.Get("result.action").Str)
	case method == "" || id == "":
	case method == methodDiscover && f.kind == "brittle":
		os.Exit(1)
	case method == methodDiscover && f.kind == "new":
		f.send(`"id":%s,"result":{"resultType":"complete","supportedVersions":["2026-07-28"],%s}`, id, capabilities)
	case method == methodInitialize && f.kind != "new":
		f.send(`"id":%s,"result":{"protocolVersion":"2024-11-05","serverInfo":{"name":"fake","version":"1"},%s}`, id, capabilities)
	case method == methodListTools && params.Get("cursor").Str == "":
		f.send(`"id":%s,"result":{"tools":[{"name":"count","inputSchema":{"type":"object"}}],"nextCursor":"more"}`, id)
	case method == methodListTools:
		f.send(`"id":%s,"result":{"tools":[{"name":%q}]}`, id, map[bool]string{false: "echo", true: "grown"}[f.grown])
	case method == methodListen:
		f.listen, f.watched = id, params.Get("notifications.resourceSubscriptions.0").Str
		f.send(`"method":%q,"params":{"_meta":{%q:%s}}`, methodListening, metaSubscription, id)
	case method == methodSubscribe:
		f.watched = params.Get("uri").Str
		f.send(`"id":%s,"result":{}`, id)
	case method == methodSetLevel:
		f.level = params.Get("level").Str
		f.send(`"id":%s,"result":{}`, id)
	case method == methodCall:
		f.call(id, params)
	default:
		f.send(`"id":%s,"error":{"code":-32601,"message":"Method not found"}`, id)
	}
}

func (f *fake) call(id string, params gjson.Result) {
	const question = `"method":"elicitation/create","params":{"message":"Sure?"}`
	switch name := params.Get("name").Str; name {
	case "count":
		f.count++
		f.text(id, fmt.Sprint(f.count))
	case "echo":
		f.text(id, params.Get("arguments.text").Str)
	case "level":
		f.send(`"id":"beat","method":"ping"`)
		f.send(`"method":%q,"params":{"level":"info","data":"working"}`, methodLog)
		f.text(id, f.level)
	case "hang":
		f.send(`"method":%q,"params":{"progressToken":%s,"progress":1}`, methodProgress, params.Get("_meta.progressToken").Raw)
	case "confirm":
		if action := params.Get("inputResponses.sure.action"); action.Exists() {
			f.text(id, "you said "+action.Str)
		} else if f.asker = id; f.kind == "new" {
			f.send(`"id":%s,"result":{"resultType":"input_required","inputRequests":{"sure":{%s}},"requestState":"s"}`, id, question)
		} else {
			f.send(`"id":"question",%s`, question)
		}
	case "grow":
		f.grown = true
		f.text(id, "grown")
		f.notice("notifications/tools/list_changed", object{})
	case "touch":
		f.text(id, "touched")
		f.notice("notifications/resources/updated", object{"uri": quote(f.watched)})
	case "crash":
		fmt.Fprintln(os.Stderr, "out of cheese")
		os.Exit(3)
	case "garble":
		f.say(`{"jsonrpc":"2.0","id":` + id + `,"result":{"n":NaN}}`)
	case "flood":
		for {
			f.say(strings.Repeat("y\n", 1000))
		}
	default:
		f.send(`"id":%s,"error":{"code":-32602,"message":"Unknown tool: %s"}`, id, name)
	}
}

func (f *fake) notice(method string, params object) {
	if f.listen != "" {
		params["_meta"] = object{metaSubscription: json.RawMessage(f.listen)}.raw()
	}
	f.send(`"method":%q,"params":%s`, method, params.raw())
}
