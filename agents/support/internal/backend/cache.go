package backend

import (
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	cacheLife       = time.Minute
	cachedCustomers = 1000
	cachedResults   = 16 // for each customer
)

// The cache gives each customer a shelf of their own. get_account has no arguments, so in a cache
// that all shared, everyone's account would have the same key.
type cache struct{ shelves *lru.Cache[string, *shelf] }

type shelf = lru.Cache[string, cached]

type cached struct {
	result  string
	expires time.Time
}

func newCache() cache {
	shelves, _ := lru.New[string, *shelf](cachedCustomers) // It fails only on a size that is not positive.
	return cache{shelves}
}

func (c cache) shelfOf(customerID string) *shelf {
	if kept, ok := c.shelves.Get(customerID); ok {
		return kept
	}
	empty, _ := lru.New[string, cached](cachedResults)
	c.shelves.Add(customerID, empty)
	return empty
}

// forget throws the whole shelf away. A read that was under way puts its old result on that shelf,
// where nobody will look.
func (c cache) forget(customerID string) { c.shelves.Remove(customerID) }
