// Package api serves the contract in openapi.yaml.
package api

import (
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/offbook-dev/offbook/agents/support/internal/auth"
	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
	"github.com/offbook-dev/offbook/agents/support/internal/chat"
	"github.com/offbook-dev/offbook/agents/support/internal/guard"
)

const maxMessageRunes = 2000

type server struct {
	auth  *auth.Service
	agent *chat.Agent
}

// Handler serves the API under /api/, and the page everywhere else.
func Handler(service *auth.Service, agent *chat.Agent, page http.Handler) http.Handler {
	api := http.NewServeMux()
	for pattern, handler := range (server{service, agent}).routes() {
		api.Handle(pattern, handler)
	}
	mux := http.NewServeMux()
	mux.Handle("/api/", api)
	mux.Handle("/", page)
	return loopbackOnly(mux)
}

func (s server) routes() map[string]endpoint {
	return map[string]endpoint{
		"POST /api/sign-in":                     {http.StatusOK, s.signIn},
		"POST /api/step-up":                     {http.StatusOK, s.signedIn(s.stepUp)},
		"POST /api/conversations":               {http.StatusCreated, s.signedIn(s.start)},
		"POST /api/conversations/{id}/messages": {http.StatusOK, s.signedIn(s.send)},
	}
}

// signedIn is the one place where a request gets its customer.
func (s server) signedIn(handle func(*http.Request, auth.Customer) (any, error)) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			return nil, auth.ErrToken
		}
		customer, err := s.auth.Verify(token)
		if err != nil {
			return nil, err
		}
		return handle(r, customer)
	}
}

type session struct {
	Token string `json:"token"`
	Name  string `json:"name"`
}

func (s server) signIn(r *http.Request) (any, error) {
	body, err := readFields(r, "username", "password")
	if err != nil {
		return nil, err
	}
	issued, err := s.auth.SignIn(body["username"], body["password"])
	return session(issued), err
}

func (s server) stepUp(r *http.Request, customer auth.Customer) (any, error) {
	body, err := readFields(r, "password")
	if err != nil {
		return nil, err
	}
	issued, err := s.auth.StepUp(customer, body["password"])
	return session(issued), err
}

func (s server) start(_ *http.Request, customer auth.Customer) (any, error) {
	return map[string]string{"id": s.agent.Start(customer)}, nil
}

type reply struct {
	Text           string         `json:"text"`
	Sources        []guard.Source `json:"sources"`
	Confirmation   *confirmation  `json:"confirmation,omitempty"`
	StepUpRequired bool           `json:"step_up_required"`
}

type confirmation struct {
	Phrase       string         `json:"phrase"`
	Plan         string         `json:"plan"`
	MonthlyPrice string         `json:"monthly_price"`
	StartDate    broadband.Date `json:"start_date"`
}

func (s server) send(r *http.Request, customer auth.Customer) (any, error) {
	body, err := readFields(r, "text")
	if err != nil {
		return nil, err
	}
	if text := body["text"]; strings.TrimSpace(text) == "" || utf8.RuneCountInString(text) > maxMessageRunes {
		return nil, badRequest("A message has from 1 to 2,000 characters.")
	}
	answer, err := s.agent.Send(r.Context(), customer, r.PathValue("id"), body["text"])
	out := reply{Text: answer.Text, Sources: append([]guard.Source{}, answer.Sources...)}
	if offer := answer.Offer; offer != nil {
		out.Confirmation = &confirmation{guard.Phrase, offer.Plan, offer.MonthlyPrice.String(), offer.StartDate}
		out.StepUpRequired = !customer.CanWrite
	}
	return out, err
}
