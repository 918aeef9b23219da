package codec

import (
	"cmp"
	"strings"

	"github.com/offbook-dev/offbook/kit/llm"
)

// impliedStatus is the HTTP status that goes with an error's name, for errors inside a 200.
var impliedStatus = map[string]int{
	"invalid_request_error": 400,
	"invalid_prompt":        400,
	"authentication_error":  401,
	"billing_error":         402,
	"permission_error":      403,
	"not_found_error":       404,
	"request_too_large":     413,
	"rate_limit_error":      429,
	"rate_limit_exceeded":   429,
	"api_error":             500,
	"server_error":          500,
	"timeout_error":         504,
	"overloaded_error":      529,
}

// ErrorIn returns the error that a body or event reports, or nil.
func ErrorIn(body Value) *llm.Error {
	switch inner := body.Get("error"); {
	case inner.IsString() && inner.Text() != "":
		return ReadError(body)
	case inner.IsObject() && (inner.Str("message", "type", "code", "status") != "" || inner.Count("code") > 0):
		return ReadError(inner)
	default:
		return nil
	}
}

// ReadError reads an object that is known to describe an error.
func ReadError(v Value) *llm.Error {
	failure := &llm.Error{Type: v.Str("type", "status", "code", "error_type")}
	if failure.Type == "error" { // the type of the event, not of the error
		failure.Type = v.Str("code")
	}
	failure.Message = cmp.Or(v.Get("message").TextOrJSON(), v.Get("detail").TextOrJSON(), v.Str("error"), Excerpt(v.TextOrJSON()))
	// OpenRouter's own message only says that its provider failed.
	if cause := v.Str("metadata.raw"); cause != "" {
		failure.Message += ": " + cause
	}
	failure.Status = v.Count("status_code", "code", "status")
	if failure.Status < 400 || failure.Status > 599 {
		failure.Status = cmp.Or(impliedStatus[v.Str("code")], impliedStatus[failure.Type])
	}
	return failure
}

// Excerpt returns the start of a text on one line, for a message.
func Excerpt(text string) string {
	const limit = 300
	if len(text) > limit {
		// A word is kept whole or not at all, so that a key in it can still be found and redacted.
		text = text[:strings.LastIndexAny(text[:limit], " \t\r\n\",<>")+1] + "…"
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " ")
}
