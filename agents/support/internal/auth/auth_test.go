package auth

import (
	"errors"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

var key = []byte(strings.Repeat("k", minKeyBytes))

func newService(t *testing.T) (*Service, *time.Time) {
	t.Helper()
	password, err := HashPassword("right", 1)
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	s, err := New(key, map[string]Login{"sarah": {"C-1", "Sarah", password}, "daniel": {"C-2", "Daniel", password}}, func() time.Time { return now })
	if err != nil {
		t.Fatal(err)
	}
	return s, &now
}

func TestAStepUpWritesForFiveMinutesAndEndsWithItsSession(t *testing.T) {
	s, now := newService(t)
	signedIn, _ := s.SignIn(" Sarah ", "right")
	customer, err := s.Verify(signedIn.Token)
	if err != nil || customer.ID != "C-1" || customer.CanWrite || signedIn.Name != "Sarah" {
		t.Fatalf("signed in: %+v, %v", customer, err)
	}
	if _, err := s.StepUp(customer, "wrong"); !errors.Is(err, ErrCredentials) {
		t.Errorf("a wrong password: %v", err)
	}
	start := now.Add(30 * time.Minute)
	*now = start
	steppedUp, _ := s.StepUp(customer, "right")
	for wait, want := range map[time.Duration][2]bool{
		0: {true, true}, stepUpLife - time.Second: {true, true}, stepUpLife: {true, false}, 30 * time.Minute: {false, false},
	} {
		*now = start.Add(wait)
		if customer, err := s.Verify(steppedUp.Token); [2]bool{err == nil, customer.CanWrite} != want {
			t.Errorf("after %v: %+v, %v", wait, customer, err)
		}
	}
}

func TestOnlyOurOwnTokensAreBelieved(t *testing.T) {
	s, now := newService(t)
	sign := func(method jwt.SigningMethod, key any, name string, value any) string {
		claims := jwt.MapClaims{
			"iss": issuer, "aud": audience, "sub": "C-1", "preferred_username": "sarah", "scope": chatScope, "iat": now.Unix(), "exp": now.Unix() + 60,
		}
		if claims[name] = value; value == nil {
			delete(claims, name)
		}
		token, err := jwt.NewWithClaims(method, claims).SignedString(key)
		if err != nil {
			t.Fatal(err)
		}
		return token
	}
	with := func(name string, value any) string { return sign(jwt.SigningMethodHS256, key, name, value) }
	if _, err := s.Verify(with("", nil)); err != nil {
		t.Fatal(err)
	}
	for name, token := range map[string]string{
		"empty":             "",
		"unsigned":          sign(jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, "", nil),
		"another algorithm": sign(jwt.SigningMethodHS512, key, "", nil),
		"another key":       sign(jwt.SigningMethodHS256, []byte(strings.Repeat("x", 32)), "", nil),
		"another issuer":    with("iss", "other"),
		"another audience":  with("aud", "other"),
		"expired":           with("exp", now.Unix()-1),
		"no expiry":         with("exp", nil),
		"no time of issue":  with("iat", nil),
		"from the future":   with("iat", now.Unix()+30),
		"no chat scope":     with("scope", "chatter"),
		"another's id":      with("sub", "C-2"),
		"nobody's name":     with("preferred_username", "nobody"),
	} {
		if _, err := s.Verify(token); !errors.Is(err, ErrToken) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestWrongPasswordsLockRealAndMadeUpNamesAlike(t *testing.T) {
	s, now := newService(t)
	for _, name := range []string{"sarah", "nobody"} {
		var checked atomic.Int32
		var tries sync.WaitGroup
		for range 20 {
			tries.Go(func() {
				if _, err := s.SignIn(name, "wrong"); errors.Is(err, ErrCredentials) {
					checked.Add(1)
				}
			})
		}
		if tries.Wait(); checked.Load() != mostAttempts {
			t.Errorf("%s: %d passwords were checked", name, checked.Load())
		}
	}
	for i := range mostUnknown + 1 {
		_, _ = s.SignIn(strconv.Itoa(i), "wrong")
	}
	if size := s.attempts.unknown.Len(); size != mostUnknown {
		t.Errorf("%d made-up names are kept", size)
	}
	_, err := s.SignIn("SARAH", "right")
	if locked, ok := errors.AsType[*LockedError](err); !ok || locked.Wait != lockout {
		t.Errorf("while locked: %v", err)
	}
	if _, err := s.SignIn("daniel", "right"); err != nil {
		t.Errorf("another customer: %v", err)
	}
	*now = now.Add(lockout)
	for range 2 {
		if _, err := s.SignIn("sarah", "right"); err != nil {
			t.Errorf("after the lock: %v", err)
		}
	}
}
