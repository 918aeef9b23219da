package cassette

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/offbook-dev/offbook/internal/jsontext"
)

// reader keeps the first fault that it meets, and where.
type reader struct {
	fault  string
	offset int
}

func (r *reader) cassette(root gjson.Result) *Cassette {
	c := &Cassette{}
	listed := false
	r.members(root, func(key string, value gjson.Result) bool {
		switch key {
		case "version":
		case "case":
			c.Case = r.text(value)
		case "exchanges":
			listed = true
			r.items(value, func(item gjson.Result) { c.Exchanges = append(c.Exchanges, r.exchange(item)) })
		default:
			return false
		}
		return true
	})
	r.require(root, listed, `it has no "exchanges"`)
	return c
}

func (r *reader) exchange(object gjson.Result) Exchange {
	exchange := Exchange{Repeat: 1}
	r.members(object, func(key string, value gjson.Result) bool {
		switch key {
		case "repeat":
			exchange.Repeat = r.number(value, 1, 1<<30)
		case "server":
			exchange.Server = r.text(value)
		case "tool":
			exchange.Tool = r.text(value)
		case "harness":
			exchange.Harness = r.require(value, value.IsBool(), "this must be true or false") && value.Bool()
		case "host":
			exchange.Host = r.text(value)
		case "model":
			exchange.Model = r.text(value)
		case "request":
			exchange.Request = r.request(value)
		case "response":
			exchange.Response = r.response(value)
		default:
			return false
		}
		return true
	})
	r.require(object, exchange.Request.Method != "" && exchange.Request.Path != "", "an exchange needs a request with a method and a path")
	r.require(object, exchange.Response.Status != 0, "an exchange needs a response with a status")
	return exchange
}

func (r *reader) request(object gjson.Result) (request Request) {
	r.members(object, func(key string, value gjson.Result) bool {
		switch key {
		case "method":
			request.Method = r.text(value)
		case "path":
			request.Path = r.text(value)
		case "query":
			request.Query = r.text(value)
		case "headers":
			r.members(value, func(name string, value gjson.Result) bool {
				request.Header = request.Header.With(strings.ToLower(name), r.text(value))
				return true
			})
		case "content_type":
			request.ContentType = r.text(value)
		default:
			return r.body(key, value, &request.Body)
		}
		return true
	})
	return request
}

func (r *reader) response(object gjson.Result) (response Response) {
	var spacing jsontext.Spacing
	var events gjson.Result
	newline, isJSON := "\n", false
	r.members(object, func(key string, value gjson.Result) bool {
		switch key {
		case "status":
			response.Status = r.number(value, 200, 999)
		case "headers":
			response.Header = map[string]string{}
			r.members(value, func(name string, value gjson.Result) bool {
				response.Header[name] = r.text(value)
				return true
			})
		case "spacing":
			ok := json.Unmarshal([]byte(value.Raw), &spacing) == nil && spacing.Validate() == nil
			r.require(value, ok, `"spacing" must describe white space`)
		case "newline":
			newline = r.text(value)
		case "events":
			events = value
		default:
			isJSON = isJSON || key == "json"
			return r.body(key, value, &response.Body)
		}
		return true
	})
	switch {
	case r.fault != "":
	case events.Exists():
		r.require(events, response.Body == "", "there is more than one body")
		response.Body = r.events(events, newline)
	case isJSON:
		response.Body = jsontext.Respace(response.Body, spacing)
	}
	return response
}

// body reads one of the keys that hold a body, and reports whether key is one.
func (r *reader) body(key string, value gjson.Result, body *string) bool {
	earlier := *body
	switch key {
	case "json":
		*body = r.document(value)
	case "text":
		*body = r.text(value)
	case "base64":
		data, err := base64.StdEncoding.DecodeString(r.text(value))
		r.require(value, err == nil, "this is not base64")
		*body = string(data)
	default:
		return false
	}
	r.require(value, earlier == "", "there is more than one body")
	return true
}

func (r *reader) require(at gjson.Result, ok bool, fault string) bool {
	if !ok && r.fault == "" {
		r.fault, r.offset = fault, at.Index
	}
	return ok
}

// members calls read for each member, which reports whether it knows the key.
func (r *reader) members(object gjson.Result, read func(key string, value gjson.Result) bool) {
	if r.require(object, object.IsObject(), "this must be an object") {
		object.ForEach(func(key, value gjson.Result) bool {
			return read(key.Str, value) || r.require(value, false, "unknown key "+strconv.Quote(key.Str))
		})
	}
}

func (r *reader) items(list gjson.Result, read func(gjson.Result)) {
	if r.require(list, list.IsArray(), "this must be a list") {
		list.ForEach(func(_, item gjson.Result) bool {
			read(item)
			return r.fault == ""
		})
	}
}

func (r *reader) text(value gjson.Result) string {
	r.require(value, value.Type == gjson.String, "this must be a string")
	return value.Str
}

func (r *reader) number(value gjson.Result, least, most int) int {
	number, err := strconv.Atoi(value.Raw)
	r.require(value, err == nil && number >= least && number <= most, "this is not a whole number in range")
	return number
}

func (r *reader) document(value gjson.Result) string {
	r.require(value, value.Type == gjson.JSON, "this must be an object or a list")
	return value.Raw
}
