// Package memstore is a store.Store that lasts as long as the process, for simulations and tests.
package memstore

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"indexgate/internal/store"
)

// Store implements store.Store.
type Store struct {
	mu     sync.RWMutex
	items  []store.Item // in the order of keys
	writes int
}

var _ store.Store = (*Store)(nil)

// New returns an empty store.
func New() *Store { return &Store{} }

func (s *Store) find(key string) (int, bool) {
	return slices.BinarySearchFunc(s.items, key, func(item store.Item, key string) int { return strings.Compare(item.Key, key) })
}

// Get implements store.Store.
func (s *Store) Get(ctx context.Context, key string) (store.Item, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	item := store.Item{Key: key}
	if i, ok := s.find(key); ok {
		item.Version, item.Data = s.items[i].Version, slices.Clone(s.items[i].Data)
	}
	return item, ctx.Err()
}

// Put implements store.Store.
func (s *Store) Put(ctx context.Context, item store.Item) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	item.Data = slices.Clone(item.Data)
	s.mu.Lock()
	defer s.mu.Unlock()
	replaces := item.Version
	s.writes++
	item.Version = strconv.Itoa(s.writes)
	switch i, ok := s.find(item.Key); {
	case ok && s.items[i].Version == replaces:
		s.items[i] = item
	case !ok && replaces == "":
		s.items = slices.Insert(s.items, i, item)
	default:
		return "", store.ErrConflict
	}
	return item.Version, nil
}

// Delete implements store.Store.
func (s *Store) Delete(ctx context.Context, key, version string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	i, ok := s.find(key)
	if !ok || s.items[i].Version != version {
		return store.ErrConflict
	}
	s.items = slices.Delete(s.items, i, i+1)
	return nil
}

// List implements store.Store.
func (s *Store) List(ctx context.Context, prefix string, visit func(store.Item) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	first, _ := s.find(prefix)
	for _, item := range s.items[first:] {
		if !strings.HasPrefix(item.Key, prefix) {
			break
		}
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}
