package redact

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/offbook-dev/offbook/internal/cassette"
)

// LearnEnviron adds the values of NAME=VALUE variables whose names say that they hold credentials.
func (r *Redactor) LearnEnviron(environ []string) {
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		value = strings.TrimSpace(value)
		if isSecretVariable(strings.ToUpper(name)) && !filepath.IsAbs(value) && !strings.Contains(value, " ") {
			r.Learn(value)
		}
	}
}

func isSecretVariable(name string) bool {
	endings := [...]string{"API_KEY", "APIKEY", "ACCESS_KEY", "SECRET_KEY", "OPENAI_KEY", "TOKEN", "SECRET", "PASSWORD"}
	return slices.ContainsFunc(endings[:], func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// LearnHeader adds the credentials and cookies of a request's or a reply's header.
func (r *Redactor) LearnHeader(header http.Header) {
	for name, values := range header {
		name = strings.ToLower(name)
		for _, value := range values {
			switch {
			case name == "cookie":
				for cookie := range strings.SplitSeq(value, ";") {
					r.learnCookie(cookie)
				}
			case name == "set-cookie":
				cookie, _, _ := strings.Cut(value, ";")
				r.learnCookie(cookie)
			case isSecretHeader(name):
				r.learnAuthorization(value)
			}
		}
	}
}

// IsCredentialHeader reports whether a header, named in lower case, carries a credential or a cookie.
func IsCredentialHeader(name string) bool {
	return isSecretHeader(name) || isSecretParameter(name) || strings.Contains(name, "cookie") ||
		strings.Contains(name, "credential") || strings.HasSuffix(name, "signature") || strings.HasSuffix(name, "jwt")
}

func isSecretHeader(name string) bool {
	if strings.Contains(name, "idempotency") || strings.Contains(name, "ratelimit") {
		return false
	}
	endings := [...]string{"authorization", "auth", "key", "token", "secret", "password"}
	return slices.ContainsFunc(endings[:], func(ending string) bool { return strings.HasSuffix(name, ending) })
}

func (r *Redactor) learnCookie(cookie string) {
	_, value, _ := strings.Cut(cookie, "=")
	r.Learn(strings.Trim(value, `" `))
}

func (r *Redactor) learnAuthorization(value string) {
	scheme, credential, hasScheme := strings.Cut(value, " ")
	if !hasScheme {
		credential = value
	}
	r.Learn(strings.TrimSpace(credential))
	if plain, err := base64.StdEncoding.DecodeString(credential); err == nil && strings.EqualFold(scheme, "basic") {
		user, password, _ := strings.Cut(string(plain), ":")
		r.Learn(user)
		r.Learn(password)
	}
}

// LearnURL adds the credentials in an address.
func (r *Redactor) LearnURL(address *url.URL) {
	if address.User != nil {
		password, _ := address.User.Password()
		r.Learn(address.User.Username())
		r.Learn(password)
	}
	r.LearnQuery(address.RawQuery)
}

// LearnQuery adds the credentials in a query, and returns the query without them.
func (r *Redactor) LearnQuery(query string) (rest string) {
	if query == "" {
		return ""
	}
	var kept []string
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		if !isSecretParameter(cassette.Unescape(name)) {
			kept = append(kept, pair)
			continue
		}
		r.Learn(value)
		r.Learn(cassette.Unescape(value))
	}
	return strings.Join(kept, "&")
}

func isSecretParameter(name string) bool {
	switch strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name)) {
	case "key", "apikey", "xapikey", "xgoogapikey", "subscriptionkey", "token", "apitoken", "accesstoken", "authtoken",
		"auth", "authorization", "secret", "clientsecret", "password", "sig", "signature",
		"xamzcredential", "xamzsignature", "xamzsecuritytoken":
		return true
	}
	return false
}

// Query returns a query without credentials, and with its other values redacted.
func (r *Redactor) Query(query string) string {
	pairs := strings.Split(r.LearnQuery(query), "&")
	for i, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		if plain := cassette.Unescape(value); r.Text(plain) != plain {
			pairs[i] = name + "=" + url.QueryEscape(r.Text(plain))
		}
	}
	return r.Secrets(strings.Join(pairs, "&"))
}
