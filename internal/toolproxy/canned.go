package toolproxy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/cassette"
	"github.com/offbook-dev/offbook/internal/source"
	"github.com/offbook-dev/offbook/internal/suite"
	"github.com/offbook-dev/offbook/internal/template"
	"github.com/offbook-dev/offbook/internal/term"
	"github.com/offbook-dev/offbook/internal/trace"
)

// cannedResult is a result of the suite's, with its templates filled.
type cannedResult struct {
	text            string
	isJSON, isError bool
	status          int
	source          trace.Source
}

// findCanned returns nil if the call is for the server to answer.
func (st *station) findCanned(tool string, args json.RawMessage) (*cannedResult, error) {
	scope := st.session.options.Scope
	var passed []string
	stubs := st.session.options.Stubs
	for i, canned := range slices.Concat(stubs, st.server.Canned) {
		if canned.Tool != tool || canned.Result == nil {
			continue
		}
		if want, ok, err := fits(&canned, args, scope); err != nil {
			return nil, err
		} else if !ok {
			passed = append(passed, fmt.Sprintf("%s is for %s", canned.Pos, want))
			continue
		}
		raw, err := template.RenderJSON(canned.Result, scope)
		if err != nil {
			return nil, err
		}
		value := gjson.ParseBytes(raw)
		result := &cannedResult{text: value.Str, isJSON: value.Type != gjson.String, isError: canned.IsError, status: canned.Status}
		if result.isJSON {
			result.text = value.Raw
		}
		if result.source = trace.Canned; i < len(stubs) {
			result.source = trace.Stubbed
		}
		return result, nil
	}
	if !st.server.whollyCanned() || st.session.probing() {
		return nil, nil
	}
	return nil, st.uncanned(tool, args, passed)
}

// fits reports whether a call has the arguments that a canned result wants.
func fits(canned *suite.Canned, args json.RawMessage, scope template.Scope) (want json.RawMessage, ok bool, err error) {
	if canned.Args == nil {
		return nil, true, nil
	}
	want, err = template.RenderJSON(canned.Args, scope)
	return want, holds(gjson.ParseBytes(args), gjson.ParseBytes(want)), err
}

func (st *station) uncanned(tool string, args json.RawMessage, passed []string) error {
	if passed == nil {
		var tools []string
		for _, canned := range st.cannedTools() {
			tools = append(tools, canned.Tool)
		}
		passed = []string{"it has no such tool; " + source.Suggest(tool, tools)}
	}
	redactor := st.session.options.Redactor
	return st.server.Pos.Errorf("no canned result of the server %s answers the call %s %s\n%s\nadd one under `canned`", st.server.Name,
		redactor.Text(tool), term.Clip(redactor.Body(string(args)), 1000), term.Indent("  ", redactor.Text(strings.Join(passed, "\n"))))
}

// holds reports whether want is a subset of got. A query and a table's cell are text, so text also matches what it spells.
func holds(got, want gjson.Result) bool {
	switch {
	case want.IsObject():
		fields := got.Map()
		for key, value := range want.Map() {
			if field, ok := fields[key]; !ok || !holds(field, value) {
				return false
			}
		}
		return got.IsObject()
	case want.IsArray():
		return got.IsArray() && slices.EqualFunc(got.Array(), want.Array(), holds)
	case got.Type == gjson.JSON, got.Type == gjson.Null, want.Type == gjson.Null:
		return got.Type == want.Type
	default:
		return got.String() == want.String()
	}
}

func (c *cannedResult) message() *message {
	result := object{"content": list(object{"type": quote("text"), "text": quote(c.text)}.raw())}
	if c.isError {
		result["isError"] = jsonTrue
	} else if c.isJSON && c.text[0] == '{' {
		result["structuredContent"] = json.RawMessage(c.text)
	}
	return resultOf(result)
}

func (c *cannedResult) response() *cassette.Response {
	response := &cassette.Response{Status: http.StatusOK, Header: map[string]string{"content-type": "text/plain; charset=utf-8"}, Body: c.text}
	if c.isError {
		response.Status = http.StatusInternalServerError
	}
	if response.Status = cmp.Or(c.status, response.Status); c.isJSON {
		response.Header["content-type"] = jsonType
	}
	return response
}

// cannedTools returns one entry for each tool, with the first description and schema that it is given.
func (st *station) cannedTools() (tools []suite.Canned) {
	for _, canned := range st.server.Canned {
		index := slices.IndexFunc(tools, func(tool suite.Canned) bool { return tool.Tool == canned.Tool })
		if index < 0 {
			tools = append(tools, canned)
			continue
		}
		tool := &tools[index]
		if tool.Description = cmp.Or(tool.Description, canned.Description); tool.Schema == nil {
			tool.Schema = canned.Schema
		}
	}
	return tools
}

// withCannedTools adds the tools that the server lacks to the last page of its listing.
func (st *station) withCannedTools(listing *message) *message {
	result := objectOf(listing.result)
	if len(st.server.Canned) == 0 || listing.error != nil && listing.errorCode() != codeNoMethod || result.text("nextCursor") != "" {
		return listing
	}
	tools := itemsOf(result["tools"])
	listed := map[string]bool{}
	for _, tool := range tools {
		listed[objectOf(tool).text("name")] = true
	}
	for _, exchange := range st.backend.introduction() {
		for _, tool := range toolsOf(exchange.Response) {
			listed[tool.text("name")] = true
		}
	}
	for _, canned := range st.cannedTools() {
		if !listed[canned.Tool] {
			tools = append(tools, describeCanned(canned))
		}
	}
	return resultOf(result.with("tools", list(tools...)))
}

func describeCanned(canned suite.Canned) json.RawMessage {
	// Some providers refuse an object with no properties.
	tool := object{"name": quote(canned.Tool), "inputSchema": json.RawMessage(`{"type":"object","properties":{},"additionalProperties":true}`)}
	if schema := new(bytes.Buffer); json.Compact(schema, canned.Schema) == nil {
		tool["inputSchema"] = schema.Bytes()
	}
	if canned.Description != "" {
		tool["description"] = quote(canned.Description)
	}
	return tool.raw()
}

func (st *station) withCannedCapability(g *greeting) *greeting {
	if len(st.server.Canned) == 0 || g.error != nil || g.can("tools") {
		return g
	}
	result := objectOf(g.result)
	return &greeting{g.method, resultOf(result.with("capabilities", objectOf(result["capabilities"]).with("tools", emptyObject).raw()))}
}

// noServer is the backend of a wholly canned server. It has nothing of its own.
type noServer struct{ name string }

func (n noServer) greet(*request) (*greeting, error) {
	info := object{"name": quote(n.name), "version": quote("canned")}
	return &greeting{methodDiscover, resultOf(object{"_meta": object{metaServer: info.raw()}.raw()})}, nil
}

func (noServer) list(r *request) (*message, error) {
	return resultOf(object{listings[r.method].items: list()}), nil
}

func (noServer) call(*request, *step) (*message, error) {
	return errorOf(codeNoMethod, "Method not found"), nil
}

func (noServer) watch(*request, topics) error      { return nil }
func (noServer) tell(*message, http.Header)        {}
func (noServer) survey(*request) error             { return nil }
func (noServer) close() string                     { return "" }
func (noServer) introduction() []cassette.Exchange { return nil }
