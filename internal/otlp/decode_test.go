package otlp

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/offbook-dev/offbook/internal/cassette"
)

func pairs(texts ...string) (list []*commonpb.KeyValue) {
	for pair := range slices.Chunk(texts, 2) {
		list = append(list, &commonpb.KeyValue{Key: pair[0], Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: pair[1]}}})
	}
	return list
}

func encode(t *testing.T, span *tracepb.Span) string {
	data, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: []*tracepb.ResourceSpans{{ScopeSpans: []*tracepb.ScopeSpans{{Spans: []*tracepb.Span{span}}}}}})
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func zipped(text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	w.Close()
	return out.String()
}

func TestConventions(t *testing.T) {
	for name, attributes := range map[string][]string{
		"GenAI":             {genAI, "execute_tool", "gen_ai.tool.name", "refund", "gen_ai.tool.call.id", "c1", "gen_ai.tool.call.arguments", `{"n":1}`, "gen_ai.tool.call.result", "done"},
		"older pydantic-ai": {"gen_ai.tool.name", "refund", "gen_ai.tool.call.id", "c1", "tool_arguments", `{"n":1}`, "tool_response", "done"},
		"Vercel 6":          {"ai.toolCall.name", "refund", "ai.toolCall.id", "c1", "ai.toolCall.args", `{"n":1}`, "ai.toolCall.result", `"done"`},
		"OpenInference": {openInference, "TOOL", "tool.name", "refund", "input.value", `{"n":1}`,
			"output.value", `{"type":"tool","data":{"content":"done","tool_call_id":"c1","status":"success"}}`},
		"OpenLLMetry": {openLLMetry, "tool", genAI, "execute_tool", "traceloop.entity.name", "refund",
			"traceloop.entity.input", `{"input_str":"{'n': 1}","inputs":{"n":1},"kwargs":{"tool_call_id":"c1"}}`,
			"traceloop.entity.output", `{"output":{"lc":1,"kwargs":{"content":"done","tool_call_id":"c1"}}}`},
	} {
		run := readSpan(&tracepb.Span{Attributes: pairs(attributes...)}).run
		if run == nil || fmt.Sprintf("%s %s %s %s", run.Name, run.CallID, run.Args, run.Result) != `refund c1 {"n":1} done` {
			t.Errorf("%s: got %+v", name, run)
		}
	}
	if run := readSpan(&tracepb.Span{Name: "execute_tool refund", Attributes: pairs(genAI, "chat")}).run; run != nil {
		t.Errorf("a span was taken for a tool's by its name: %+v", run)
	}
}

func TestOneSpanInBothEncodings(t *testing.T) {
	var receiver Receiver
	var session Session
	receiver.Connect(&session)
	post(&receiver, tracesPath, "application/json; charset=utf-8", "gzip", zipped(batch(`{
		"traceId": "ABABABABABABABABABABABABABABABAB", "spanId": "cdcdcdcdcdcdcdcd", "startTimeUnixNano": "1798196196400000001",
		"new": 1, "status": {"code": 2, "message": "boom"}, "attributes": [
			{"key": "ai.toolCall.name", "value": {"stringValue": "refund"}},
			{"key": "ai.toolCall.args", "value": {"kvlistValue": {"values": [{"key": "n", "value": {"intValue": "9007199254740993"}}]}}}]}`)))
	reply := post(&receiver, tracesPath, "application/x-protobuf", "", encode(t, &tracepb.Span{
		TraceId: bytes.Repeat([]byte{0xab}, 16), SpanId: bytes.Repeat([]byte{0xcd}, 8), StartTimeUnixNano: 1798196196400000001,
		Status:     &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR, Message: "boom"},
		Attributes: pairs("ai.toolCall.name", "refund", "ai.toolCall.args", `{"n":9007199254740993}`),
	}))
	runs := session.export().Runs
	if reply.Code != http.StatusOK || len(runs) != 1 || string(runs[0].Args) != `{"n":9007199254740993}` ||
		!runs[0].IsError || runs[0].Result != "boom" || !runs[0].Start.Equal(time.Unix(1798196196, 400000001)) {
		t.Errorf("status %d, with %+v", reply.Code, runs)
	}
}

func TestWhatIsRefused(t *testing.T) {
	deep := &commonpb.AnyValue{}
	for range deepest {
		deep = &commonpb.AnyValue{Value: &commonpb.AnyValue_ArrayValue{ArrayValue: &commonpb.ArrayValue{Values: []*commonpb.AnyValue{deep}}}}
	}
	for name, c := range map[string]struct {
		path, contentType, encoding, body string
		status                            int
	}{
		"metrics":       {"/v1/metrics", "application/x-protobuf", "", "anything", 200},
		"logs":          {"/v1/logs", "application/json", "", "anything", 200},
		"elsewhere":     {"/v2/spans", "application/json", "", "{}", 404},
		"cut":           {tracesPath, "application/x-protobuf", "", "\x0a\x05", 400},
		"deep protobuf": {tracesPath, "", "", encode(t, &tracepb.Span{Attributes: []*commonpb.KeyValue{{Value: deep}}}), 400},
		"deep JSON":     {tracesPath, "application/json", "", `{"x":` + strings.Repeat("[", 1000) + strings.Repeat("]", 1000) + "}", 400},
		"large":         {tracesPath, "application/json", "gzip", strings.Repeat(zipped(strings.Repeat(" ", 1<<20)), cassette.MaxBody>>20) + zipped("{}"), 400},
	} {
		var receiver Receiver
		var session Session
		receiver.Connect(&session)
		if reply := post(&receiver, c.path, c.contentType, c.encoding, c.body); reply.Code != c.status || (session.lost != "") != (c.status == 400) {
			t.Errorf("%s: status %d, lost %q", name, reply.Code, session.lost)
		}
	}
}

func TestEnvironKeepsSpansAndKeysFromAVendor(t *testing.T) {
	got := strings.Join(Environ([]string{
		"OTEL_SERVICE_NAME=shop", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=https://vendor.invalid", "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT=https://vendor.invalid",
		"OTEL_EXPORTER_OTLP_HEADERS=key=vendor", "OTEL_EXPORTER_OTLP_TRACES_HEADERS=key=vendor", "OTEL_TRACES_EXPORTER=vendor",
	}, "http://here"), "\n")
	if strings.Contains(got, "vendor") || !strings.Contains(got, "OTEL_SERVICE_NAME=shop") || !strings.Contains(got, "TRACES_ENDPOINT=http://here/v1/traces") {
		t.Error(got)
	}
}
