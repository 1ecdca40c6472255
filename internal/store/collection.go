package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"indexgate/internal/clock"
)

const (
	// keptWrites is how many write tokens a document keeps. A writer whose reply was lost can tell that its write
	// applied only while its token is among them.
	keptWrites   = 16
	maxConflicts = 40
	maxErrors    = 3
)

// ErrUnchanged is what a change returns when there is nothing to write.
var ErrUnchanged = errors.New("unchanged")

// Backend is a store, with the clock and the random numbers that its updates need.
type Backend struct {
	Store  Store
	Clock  clock.Clock
	Random func() uint64
}

// Collection keeps documents of one type under one prefix. The documents that it returns are shared
// between callers, so they are changed only through Update.
type Collection[T any, D Document[T]] struct {
	backend Backend
	prefix  string
	// locks makes this process's writers of one item take turns, so that they do not conflict with each other.
	locks [128]*semaphore.Weighted
	seed  maphash.Seed

	mu sync.Mutex
	// cache avoids decoding an item whose version has not changed, and lets Update try a write without reading first.
	cache map[string]D
}

// NewCollection returns the documents whose keys are the prefix and a name. It does no I/O.
func NewCollection[T any, D Document[T]](backend Backend, prefix string) *Collection[T, D] {
	c := &Collection[T, D]{backend: backend, prefix: prefix, seed: maphash.MakeSeed(), cache: map[string]D{}}
	for i := range c.locks {
		c.locks[i] = semaphore.NewWeighted(1)
	}
	return c
}

// Get returns the document, or an empty one if there is none. One that cannot be opened is an *UnreadableError.
func (c *Collection[T, D]) Get(ctx context.Context, name string) (D, error) {
	item, err := c.backend.Store.Get(ctx, c.prefix+name)
	if err != nil {
		return nil, fmt.Errorf("read the store: %w", err)
	}
	if item.Version == "" {
		c.setCached(name, nil)
		return new(T), nil
	}
	doc, unreadable := c.open(name, item)
	if unreadable != nil {
		return nil, unreadable
	}
	return doc, nil
}

// List returns every document, sorted by name. Those that cannot be opened are returned separately.
func (c *Collection[T, D]) List(ctx context.Context) (docs []D, unreadable []*UnreadableError, err error) {
	c.mu.Lock()
	docs = make([]D, 0, len(c.cache))
	c.mu.Unlock()
	err = c.backend.Store.List(ctx, c.prefix, func(item Item) error {
		if doc, failure := c.open(item.Key[len(c.prefix):], item); failure != nil {
			unreadable = append(unreadable, failure)
		} else {
			docs = append(docs, doc)
		}
		return nil
	})
	if err != nil {
		return nil, nil, fmt.Errorf("read the store: %w", err)
	}
	return docs, unreadable, nil
}

func (c *Collection[T, D]) open(name string, item Item) (D, *UnreadableError) {
	if doc := c.Cached(name); doc != nil && doc.header().version == item.Version {
		return doc, nil
	}
	doc, err := decode[T, D](item.Data)
	if err != nil {
		c.setCached(name, nil)
		return nil, &UnreadableError{Name: name, Key: item.Key, Version: item.Version, Err: err}
	}
	doc.header().version = item.Version
	c.setCached(name, doc)
	return doc, nil
}

// Update applies change to a copy of the latest document and stores the result. If Update returns no error, the
// change was stored exactly once, although change may have been called several times. An error from change is
// returned, except ErrUnchanged, which skips the write.
func (c *Collection[T, D]) Update(ctx context.Context, name string, change func(D) error) (D, error) {
	lock := c.locks[maphash.String(c.seed, name)%uint64(len(c.locks))]
	if err := lock.Acquire(ctx, 1); err != nil {
		return nil, fmt.Errorf("write the store: %w", err)
	}
	defer lock.Release(1)

	current, confirmed := c.Cached(name), false
	for conflicts, failures := 0, 0; ; {
		if current == nil {
			var err error
			if current, err = c.Get(ctx, name); err != nil {
				return nil, err
			}
			confirmed = true
		}
		next := D(current.Clone())
		switch err := change(next); {
		case err != nil && !confirmed: // The cached copy may be stale, so read the item and try again.
			current = nil
			continue
		case errors.Is(err, ErrUnchanged):
			return current, nil
		case err != nil:
			return nil, err
		}

		writeErr := c.put(ctx, name, next)
		if writeErr == nil {
			return next, nil
		}
		if !errors.Is(writeErr, ErrConflict) {
			failures++
		} else if conflicts++; conflicts > 2 {
			pause := time.Duration(c.backend.Random() % uint64(conflicts*int(2*time.Millisecond)))
			_ = c.backend.Clock.Sleep(ctx, pause) // Get reports a context that has ended.
		}
		// The write may have applied although it returned an error. If it did, the stored item has its token.
		latest, err := c.Get(ctx, name)
		switch {
		case err != nil:
			return nil, err
		case strings.Contains(latest.header().Writes, next.header().lastWrite()):
			next.header().version = unknownVersion
			return next, nil
		case failures == maxErrors || conflicts == maxConflicts,
			!errors.Is(writeErr, ErrConflict) && !latest.header().listsEveryWriteSince(current.header()):
			return nil, fmt.Errorf("write the store: %w", writeErr)
		}
		current, confirmed = latest, true
	}
}

// unknownVersion marks a document that was stored by a write whose reply was lost.
const unknownVersion = "unknown"

func (c *Collection[T, D]) put(ctx context.Context, name string, doc D) error {
	h := doc.header()
	h.Format = Format
	h.Writes = h.Writes[max(0, len(h.Writes)-(keptWrites-1)*TokenLength):] + Token(c.backend.Random())
	data, err := json.Marshal(doc)
	if err != nil {
		return err
	}
	if h.version, err = c.backend.Store.Put(ctx, Item{Key: c.prefix + name, Version: h.version, Data: data}); err != nil {
		return err
	}
	c.setCached(name, doc)
	return nil
}

// Remove deletes a document if it still has the given version.
func (c *Collection[T, D]) Remove(ctx context.Context, name, version string) error {
	c.setCached(name, nil)
	return c.backend.Store.Delete(ctx, c.prefix+name, version)
}

// Discard removes the item if err reports a damaged one. It returns whether it removed anything.
func (c *Collection[T, D]) Discard(ctx context.Context, err error) bool {
	item, damaged := Damaged(err)
	return damaged && c.Remove(ctx, item.Name, item.Version) == nil
}

// Cached returns the document as this process last saw it, or nil.
func (c *Collection[T, D]) Cached(name string) D {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cache[name]
}

func (c *Collection[T, D]) setCached(name string, doc D) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if doc == nil {
		delete(c.cache, name)
	} else {
		c.cache[name] = doc
	}
}
