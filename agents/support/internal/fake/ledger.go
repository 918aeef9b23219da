package fake

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/offbook-dev/offbook/agents/support/internal/broadband"
)

// A ledger holds each customer's changes, oldest first. Many processes may read a folder, and one write it.
type ledger struct {
	dir    string
	mu     sync.Mutex
	memory map[string][]broadband.Change
}

func (l *ledger) read(customerID string) ([]broadband.Change, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.load(customerID)
}

// add replaces any change that starts on the same day.
func (l *ledger) add(customerID string, change broadband.Change) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	changes, err := l.load(customerID)
	if err != nil {
		return err
	}
	changes = slices.DeleteFunc(changes, func(old broadband.Change) bool { return old.StartDate == change.StartDate })
	return l.save(customerID, append(changes, change))
}

func (l *ledger) path(customerID string) string { return filepath.Join(l.dir, customerID+".json") }

func (l *ledger) load(customerID string) (changes []broadband.Change, err error) {
	if l.dir == "" {
		return slices.Clone(l.memory[customerID]), nil
	}
	data, err := os.ReadFile(l.path(customerID))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &changes)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", l.path(customerID), err)
	}
	return changes, nil
}

func (l *ledger) save(customerID string, changes []broadband.Change) error {
	if l.dir == "" {
		if l.memory == nil {
			l.memory = map[string][]broadband.Change{}
		}
		l.memory[customerID] = changes
		return nil
	}
	data, err := json.Marshal(changes)
	if err != nil {
		return err
	}
	draft := l.path(customerID) + ".new"
	if err := os.WriteFile(draft, data, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, l.path(customerID))
}
