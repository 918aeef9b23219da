package auth

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Password is a salted PBKDF2 hash. The zero value matches nothing.
type Password struct {
	salt, hash []byte
	rounds     int
}

// HashPassword hashes with a new salt.
func HashPassword(password string, rounds int) (Password, error) {
	salt := []byte(rand.Text())
	hash, err := pbkdf2.Key(sha256.New, password, salt, rounds, sha256.Size)
	return Password{salt, hash, rounds}, err
}

func (p Password) matches(password string) bool {
	hash, err := pbkdf2.Key(sha256.New, password, p.salt, p.rounds, sha256.Size)
	return err == nil && subtle.ConstantTimeCompare(hash, p.hash) == 1
}

const (
	mostAttempts = 5
	lockout      = time.Minute
	mostUnknown  = 10_000
)

// LockedError says that a username has had too many wrong passwords.
type LockedError struct{ Wait time.Duration }

func (*LockedError) Error() string { return "too many attempts" }

type tally struct {
	count int
	last  time.Time
}

// attempts counts tries for each username. Made-up names lock as real ones do, so a lock reveals
// nothing. They are kept apart, so a flood of them cannot push a real one's count out.
type attempts struct {
	mu             sync.Mutex
	known, unknown *simplelru.LRU[[sha256.Size]byte, tally]
}

func newAttempts(logins int) *attempts {
	// NewLRU fails only on a size that is not positive.
	known, _ := simplelru.NewLRU[[sha256.Size]byte, tally](logins+1, nil)
	unknown, _ := simplelru.NewLRU[[sha256.Size]byte, tally](mostUnknown, nil)
	return &attempts{known: known, unknown: unknown}
}

// begin counts a try before its password is checked, so tries at the same moment all count.
func (a *attempts) begin(username string, known bool, now time.Time) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	tallies, key := a.unknown, sha256.Sum256([]byte(username))
	if known {
		tallies = a.known
	}
	tries, _ := tallies.Get(key)
	if wait := tries.last.Add(lockout).Sub(now); tries.count >= mostAttempts && wait > 0 {
		return &LockedError{wait}
	}
	tallies.Add(key, tally{tries.count + 1, now})
	return nil
}

func (a *attempts) succeed(username string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.known.Remove(sha256.Sum256([]byte(username)))
}
