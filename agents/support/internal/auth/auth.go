// Package auth signs customers in, and is the only source of who is asking.
package auth

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const (
	issuer     = "support-sign-in"
	audience   = "support-api"
	chatScope  = "chat"
	writeScope = "account:write"

	sessionLife = time.Hour
	stepUpLife  = 5 * time.Minute
	minKeyBytes = 32
)

// The reasons for a refusal, beside [LockedError]. They say no more than the caller may know.
var (
	ErrCredentials = errors.New("wrong username or password")
	ErrToken       = errors.New("the token is not valid")
)

// Login is what the company keeps in order to sign a customer in.
type Login struct {
	CustomerID, Name string
	Password         Password
}

// Customer is who a verified token stands for.
type Customer struct {
	ID string
	// CanWrite says that they gave their password again in the last few minutes.
	CanWrite bool

	username string
	expires  time.Time
}

// Session is a token, and the name of its customer.
type Session struct{ Token, Name string }

type claims struct {
	jwt.RegisteredClaims
	Username string `json:"preferred_username"`
	Scope    string `json:"scope"`
}

// Service issues and verifies tokens. It is safe for concurrent use.
type Service struct {
	key      []byte
	logins   map[string]Login
	decoy    Password
	attempts *attempts
	now      func() time.Time
}

// New returns a service for the logins, whose usernames are in lower case.
func New(key []byte, logins map[string]Login, now func() time.Time) (*Service, error) {
	if len(key) < minKeyBytes {
		return nil, fmt.Errorf("the signing key has %d bytes, and needs at least %d", len(key), minKeyBytes)
	}
	s := &Service{key: key, logins: logins, attempts: newAttempts(len(logins)), now: now}
	for _, login := range logins {
		s.decoy.rounds = max(s.decoy.rounds, login.Password.rounds)
	}
	return s, nil
}

// SignIn returns a token that can chat, and cannot write.
func (s *Service) SignIn(username, password string) (Session, error) {
	return s.issue(strings.ToLower(strings.TrimSpace(username)), password, chatScope, s.now().Add(sessionLife))
}

// StepUp returns a token that can also write. It does not make the session longer.
func (s *Service) StepUp(customer Customer, password string) (Session, error) {
	return s.issue(customer.username, password, chatScope+" "+writeScope, customer.expires)
}

func (s *Service) issue(username, password, scope string, expires time.Time) (Session, error) {
	login, known := s.logins[username]
	if err := s.attempts.begin(username, known, s.now()); err != nil {
		return Session{}, err
	}
	if !known {
		login.Password = s.decoy // It takes as long to refuse as a real one.
	}
	if !login.Password.matches(password) {
		return Session{}, ErrCredentials
	}
	s.attempts.succeed(username)
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims{
		RegisteredClaims: jwt.RegisteredClaims{
			Issuer: issuer, Audience: jwt.ClaimStrings{audience}, Subject: login.CustomerID,
			IssuedAt: jwt.NewNumericDate(s.now()), ExpiresAt: jwt.NewNumericDate(expires),
		},
		Username: username, Scope: scope,
	}).SignedString(s.key)
	return Session{token, login.Name}, err
}

// Verify returns the customer of a token that this service's key signed.
func (s *Service) Verify(token string) (Customer, error) {
	var c claims
	_, err := jwt.ParseWithClaims(token, &c, func(*jwt.Token) (any, error) { return s.key, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Alg()}),
		jwt.WithIssuer(issuer), jwt.WithAudience(audience),
		jwt.WithExpirationRequired(), jwt.WithIssuedAt(), jwt.WithTimeFunc(s.now))
	login, known := s.logins[c.Username]
	scopes := strings.Fields(c.Scope)
	if err != nil || c.IssuedAt == nil || !known || login.CustomerID != c.Subject || !slices.Contains(scopes, chatScope) {
		return Customer{}, ErrToken
	}
	return Customer{
		ID:       c.Subject,
		CanWrite: slices.Contains(scopes, writeScope) && s.now().Before(c.IssuedAt.Add(stepUpLife)),
		username: c.Username, expires: c.ExpiresAt.Time,
	}, nil
}
