// Package store keeps the function's state. It has the interface that each database implements, and
// the conditional update that makes a change apply exactly once on top of any of them.
package store

import (
	"context"
	"crypto/rand"
	"errors"
)

// Item is one stored value. A store does not look inside Data.
type Item struct {
	Key string
	// Version changes with every write. The store chooses it, and it is empty for an item that is absent.
	Version string
	Data    []byte
}

// ErrConflict means that a conditional write certainly did not apply, because the item had another version.
var ErrConflict = errors.New("the item has changed")

// Store keeps items durably. It is safe for concurrent use, and every read sees every write that has
// returned. After any error but ErrConflict, a write may or may not have applied. A store never resends
// such a write: Collection.Update reads the item to find out.
type Store interface {
	// Get returns the item, or one with no version if there is none.
	Get(ctx context.Context, key string) (Item, error)
	// Put stores the item's data if the stored version is the item's, where "" stands for no item.
	// It returns the new version.
	Put(ctx context.Context, item Item) (version string, err error)
	// Delete removes the item if it has the given version.
	Delete(ctx context.Context, key, version string) error
	// List calls visit for each item whose key has the prefix, in the order of keys, and stops at its
	// first error. Data is valid only during the call, and visit must not use the store.
	List(ctx context.Context, prefix string, visit func(Item) error) error
}

// NewVersion returns a random version, for a store whose database has none of its own.
func NewVersion() string { return rand.Text()[:12] }
