package llm

import (
	"container/list"
	"context"
	"crypto/sha256"
	"encoding/json"
	"sync"
)

// Cached returns a metered client that answers a request as c last answered the same one, from a
// memory of the size replies that were used last. Such a reply has a Usage and a CostUSD of zero.
// Errors are not kept.
//
// Only the request is compared, so do not share a cache where the context decides who may see a reply.
func Cached(c Client, size int) Client {
	return Metered(&cache{client: c, size: size, entries: map[cacheKey]*list.Element{}})
}

type cacheKey [sha256.Size]byte

type cacheEntry struct {
	key   cacheKey
	reply Response
}

type cache struct {
	client Client
	size   int

	mu      sync.Mutex
	entries map[cacheKey]*list.Element
	recent  list.List // of *cacheEntry, the last used first
}

func (c *cache) Generate(ctx context.Context, request Request) (*Response, error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return c.client.Generate(ctx, request) // It can say better what is wrong.
	}
	key := sha256.Sum256(encoded)
	if reply, ok := c.get(key); ok {
		return &reply, stream(ctx, reply.Message, request.OnDelta)
	}
	reply, err := c.client.Generate(ctx, request)
	if err == nil && reply != nil {
		c.put(key, free(reply.clone()))
	}
	return reply, err
}

func (c *cache) get(key cacheKey) (Response, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.entries[key]
	if !ok {
		return Response{}, false
	}
	c.recent.MoveToFront(element)
	return element.Value.(*cacheEntry).reply.clone(), true
}

func (c *cache) put(key cacheKey, reply Response) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element, ok := c.entries[key]; ok {
		c.recent.Remove(element)
	}
	c.entries[key] = c.recent.PushFront(&cacheEntry{key, reply})
	if c.recent.Len() > c.size {
		delete(c.entries, c.recent.Remove(c.recent.Back()).(*cacheEntry).key)
	}
}
