package toolproxy

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/httpwire"
)

const (
	// statelessRevision has no handshake, and no requests from the server.
	statelessRevision = "2026-07-28"
	lastHandshake     = "2025-11-25"
)

var handshakeRevisions = []string{lastHandshake, "2025-06-18", "2025-03-26", "2024-11-05"}

func supportedRevisions() json.RawMessage {
	quoted := []json.RawMessage{quote(statelessRevision)}
	for _, revision := range handshakeRevisions {
		quoted = append(quoted, quote(revision))
	}
	return list(quoted...)
}

// The methods that the proxy must understand. It passes others on as they are.
const (
	methodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
	methodDiscover    = "server/discover"
	methodPing        = "ping"
	methodCall        = "tools/call"
	methodListTools   = "tools/list"
	methodListen      = "subscriptions/listen"
	methodListening   = "notifications/subscriptions/acknowledged"
	methodSubscribe   = "resources/subscribe"
	methodUnsubscribe = "resources/unsubscribe"
	methodSetLevel    = "logging/setLevel"
	methodCancelled   = "notifications/cancelled"
	methodProgress    = "notifications/progress"
	methodLog         = "notifications/message"
)

// The protocol's own keys in _meta.
const (
	metaPrefix       = "io.modelcontextprotocol/"
	metaRevision     = metaPrefix + "protocolVersion"
	metaCapabilities = metaPrefix + "clientCapabilities"
	metaClient       = metaPrefix + "clientInfo"
	metaLogLevel     = metaPrefix + "logLevel"
	metaServer       = metaPrefix + "serverInfo"
	metaSubscription = metaPrefix + "subscriptionId"
	metaProgress     = "progressToken"
)

// traceContext changes with every call, in headers and in _meta.
var traceContext = []string{"traceparent", "tracestate", "baggage", "sentry-trace", "b3"}

// caller is who sent a request, as its handshake or the request itself tells.
type caller struct {
	revision                     string
	info, capabilities, logLevel json.RawMessage
	header                       http.Header
}

func (c caller) stateless() bool { return c.revision == statelessRevision }

// ownMeta returns what the agent's own code put into _meta.
func ownMeta(params object) object {
	meta := objectOf(params["_meta"])
	for key := range meta {
		if key == metaProgress || strings.HasPrefix(key, metaPrefix) || slices.Contains(traceContext, key) {
			delete(meta, key)
		}
	}
	return meta
}

// ownHeader returns the headers that the agent's own code chose.
func ownHeader(header http.Header) map[string]string {
	prefixes := [...]string{"accept", "content-", "mcp-", "sec-", "x-stainless-", "x-b3-"}
	names := [...]string{"host", "user-agent", "cache-control", "pragma", "last-event-id"}
	passed := http.Header{}
	httpwire.CopyHeader(passed, header)
	var own map[string]string
	for name, values := range passed {
		name = strings.ToLower(name)
		if slices.Contains(names[:], name) || slices.Contains(traceContext, name) ||
			slices.ContainsFunc(prefixes[:], func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			continue
		}
		if own == nil {
			own = map[string]string{}
		}
		own[name] = strings.Join(values, ", ")
	}
	return own
}

// asksForInput reports whether a response only asks the client to send its request again, with more.
func asksForInput(response *message) bool {
	return response != nil && gjson.GetBytes(response.result, "resultType").Str == "input_required"
}

// forStateless adds what the stateless revision requires of a result. No result may be
// cached, since an agent that kept one from case to case would not replay a case alone.
func forStateless(method string, raw json.RawMessage) json.RawMessage {
	result := objectOf(raw)
	if result["resultType"] == nil {
		result["resultType"] = quote("complete")
	}
	if _, isListing := listings[method]; (isListing || method == "resources/read" || method == methodDiscover) && result.text("resultType") == "complete" {
		if result["ttlMs"] = number(0); result["cacheScope"] == nil {
			result["cacheScope"] = quote("private")
		}
	}
	return result.raw()
}

// forHandshake takes that out again, since some older clients refuse a key that they do not know.
func forHandshake(raw json.RawMessage) json.RawMessage {
	result := objectOf(raw)
	if result.text("resultType") != "complete" {
		return raw
	}
	result["_meta"] = objectOf(result["_meta"]).with(metaServer, nil).rawOrNil()
	result["resultType"], result["ttlMs"], result["cacheScope"] = nil, nil, nil
	return result.raw()
}

// greeting is a server's response to initialize or to server/discover.
type greeting struct {
	method string
	*message
}

func (g *greeting) stateless() bool { return g.method == methodDiscover }

func (g *greeting) can(path string) bool {
	capability := gjson.GetBytes(g.result, "capabilities."+path)
	return capability.IsObject() || capability.Bool()
}

// answer responds to the agent's own handshake.
func (g *greeting) answer(method string, c caller) *message {
	switch {
	case g.error != nil:
		return g.message
	case method == methodDiscover && !g.stateless():
		// The client falls back to initialize, as it would before the server itself.
		return errorOf(codeNoMethod, "Method not found")
	case method == methodDiscover:
		return resultOf(objectOf(g.result).with("supportedVersions", supportedRevisions()))
	}
	result := objectOf(g.result)
	if g.stateless() {
		info := objectOf(result["_meta"])[metaServer]
		if info == nil {
			info = object{"name": quote("unnamed"), "version": quote("0")}.raw()
		}
		result = object{"capabilities": result["capabilities"], "instructions": result["instructions"], "serverInfo": info}
	}
	return resultOf(result.with("protocolVersion", quote(c.revision)))
}
