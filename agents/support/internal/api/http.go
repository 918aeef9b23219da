package api

import (
	"encoding/json"
	"errors"
	"io"
	"math"
	"mime"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/offbook-dev/offbook/agents/support/internal/auth"
	"github.com/offbook-dev/offbook/agents/support/internal/chat"
)

const maxBodyBytes = 16 << 10

// An endpoint answers with JSON and its status, or with a problem.
type endpoint struct {
	status int
	handle func(*http.Request) (any, error)
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	body, err := e.handle(r)
	if err != nil {
		p := problemOf(err, w.Header())
		writeJSON(w, p.status, p)
		return
	}
	writeJSON(w, e.status, body)
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has gone.
}

type problem struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (p problem) Error() string { return p.Message }

func badRequest(message string) problem {
	return problem{http.StatusBadRequest, "bad_request", message}
}

var problems = map[error]problem{
	auth.ErrCredentials:    {http.StatusUnauthorized, "bad_credentials", "That username or password is wrong."},
	auth.ErrToken:          {http.StatusUnauthorized, "bad_token", "Please sign in again."},
	chat.ErrNoConversation: {http.StatusNotFound, "no_conversation", "That conversation has ended. Please start another."},
	chat.ErrBusy:           {http.StatusConflict, "busy", "Please wait for the reply to your last message."},
	chat.ErrFull:           {http.StatusConflict, "conversation_full", "This conversation is full. Please start another."},
}

func problemOf(err error, header http.Header) problem {
	if p, ok := errors.AsType[problem](err); ok {
		return p
	}
	if locked, ok := errors.AsType[*auth.LockedError](err); ok {
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(locked.Wait.Seconds()))))
		return problem{http.StatusTooManyRequests, "too_many_attempts", "There have been too many attempts. Please wait a minute."}
	}
	if errors.Is(err, auth.ErrToken) {
		header.Set("WWW-Authenticate", "Bearer")
	}
	for known, p := range problems {
		if errors.Is(err, known) {
			return p
		}
	}
	return problem{http.StatusInternalServerError, "internal", "Something went wrong."}
}

// readFields reads a JSON object that has text under each of the names, and nothing else.
func readFields(r *http.Request, names ...string) (map[string]string, error) {
	// Another site's form cannot send this type.
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return nil, badRequest("The Content-Type must be application/json.")
	}
	data, err := io.ReadAll(r.Body)
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, problem{http.StatusRequestEntityTooLarge, "too_large", "A request may have at most 16 KiB."}
	}
	var fields map[string]string
	if err != nil || json.Unmarshal(data, &fields) != nil || len(fields) != len(names) ||
		slices.ContainsFunc(names, func(name string) bool { return fields[name] == "" }) {
		return nil, badRequest("The body must be a JSON object with only " + strings.Join(names, " and ") + ", as text that is not empty.")
	}
	return fields, nil
}

// IsLoopback reports whether an address, with or without a port, names this machine.
func IsLoopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	ip, _ := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || ip.IsLoopback()
}

// loopbackOnly keeps out a web page whose own name was pointed at this machine. It could otherwise
// sign in with the fixture passwords, and spend the model's key.
func loopbackOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !IsLoopback(r.Host) {
			writeJSON(w, http.StatusMisdirectedRequest, problem{Code: "wrong_host", Message: "This server answers only to localhost."})
			return
		}
		next.ServeHTTP(w, r)
	})
}
