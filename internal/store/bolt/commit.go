package bolt

import (
	"context"
	"errors"
	"fmt"

	"indexgate/internal/store"

	"go.etcd.io/bbolt"
)

// write is one conditional change on its way to the disk.
type write struct {
	key, replaces string
	// value is nil to delete the item.
	value []byte
	done  chan error
}

// errUnchanged rolls back a transaction in which every write was refused, which spares the disk.
var errUnchanged = errors.New("nothing changed")

// submit returns once w is durable or refused. Whoever finds no commit in progress commits all that
// waits, so a lone writer starts at once and a crowd shares one sync. bbolt's own Batch would make
// the lone writer wait for a timer.
func (s *Store) submit(ctx context.Context, w *write) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w.done = make(chan error, 1)
	s.mu.Lock()
	s.waiting = append(s.waiting, w)
	s.mu.Unlock()

	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case s.turn <- struct{}{}:
	}
	defer func() { <-s.turn }()
	// The last commit may have taken w along just before it gave up its turn.
	if len(w.done) == 0 {
		s.commitWaiting()
	}
	return <-w.done
}

// commitWaiting applies the waiting writes in the order of their arrival, and answers each.
func (s *Store) commitWaiting() {
	s.mu.Lock()
	writes := s.waiting
	s.waiting = nil
	s.mu.Unlock()

	results := make([]error, len(writes))
	err := s.db.Update(func(tx *bbolt.Tx) error {
		outcome := errUnchanged
		for i, w := range writes {
			if results[i] = w.apply(tx.Bucket(bucket)); results[i] == nil {
				outcome = nil
			}
		}
		return outcome
	})
	for i, w := range writes {
		if err != nil && !errors.Is(err, errUnchanged) {
			results[i] = fmt.Errorf("write the data file: %w", err)
		}
		w.done <- results[i]
	}
}

func (w *write) apply(items *bbolt.Bucket) error {
	key := []byte(w.key)
	switch {
	case decode(w.key, items.Get(key)).Version != w.replaces:
		return store.ErrConflict
	case w.value == nil:
		return items.Delete(key)
	default:
		return items.Put(key, w.value)
	}
}
