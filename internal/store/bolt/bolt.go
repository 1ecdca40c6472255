// Package bolt keeps the queue in one bbolt file, which one process has to itself.
package bolt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"indexgate/internal/store"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// lockWait gives a process that is just leaving the time to release the file.
const lockWait = time.Second

// bucket holds every item, as its version, a zero byte and its data.
var bucket = []byte("items")

// ErrInUse means that another process has the data file open.
var ErrInUse = errors.New("another process has it open; stop that process, or give this one a file of its own")

// Store is a [store.Store] whose writes are on disk before they return.
type Store struct {
	db *bbolt.DB

	// turn is held by the writer that is committing.
	turn    chan struct{}
	mu      sync.Mutex
	waiting []*write
}

var _ store.Store = (*Store)(nil)

// Open opens the file at path, and makes it and its folder if they are missing. It reads the whole
// file first, and refuses a damaged one with ErrDamaged.
func Open(path string) (*Store, error) {
	db, err := openFile(path)
	if err != nil {
		return nil, fmt.Errorf("open the data file %s: %w", path, err)
	}
	return &Store{db: db, turn: make(chan struct{}, 1)}, nil
}

func openFile(path string) (*bbolt.DB, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	db, err := openChecked(path)
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrInUse
	}
	if err != nil {
		return nil, err
	}
	err = db.Update(func(tx *bbolt.Tx) error {
		_, err := tx.CreateBucketIfNotExists(bucket)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Close waits for the commit in progress, and releases the file.
func (s *Store) Close() error { return s.db.Close() }

// Get implements [store.Store].
func (s *Store) Get(ctx context.Context, key string) (store.Item, error) {
	if err := ctx.Err(); err != nil {
		return store.Item{}, err
	}
	var item store.Item
	err := s.db.View(func(tx *bbolt.Tx) error {
		item = decode(key, bytes.Clone(tx.Bucket(bucket).Get([]byte(key))))
		return nil
	})
	return item, err
}

// Put implements [store.Store].
func (s *Store) Put(ctx context.Context, item store.Item) (string, error) {
	replaces := item.Version
	item.Version = store.NewVersion()
	return item.Version, s.submit(ctx, &write{key: item.Key, replaces: replaces, value: encode(item)})
}

// Delete implements [store.Store].
func (s *Store) Delete(ctx context.Context, key, version string) error {
	return s.submit(ctx, &write{key: key, replaces: version})
}

// List implements [store.Store]. It sees the items as they were when it began.
func (s *Store) List(ctx context.Context, prefix string, visit func(store.Item) error) error {
	return s.db.View(func(tx *bbolt.Tx) error {
		cursor, start := tx.Bucket(bucket).Cursor(), []byte(prefix)
		for key, value := cursor.Seek(start); key != nil && bytes.HasPrefix(key, start); key, value = cursor.Next() {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(decode(string(key), value)); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

func encode(item store.Item) []byte {
	return bytes.Join([][]byte{[]byte(item.Version), item.Data}, []byte{0})
}

func decode(key string, value []byte) store.Item {
	version, data, _ := bytes.Cut(value, []byte{0})
	if value != nil && len(version) == 0 { // The item is damaged, and must not pass for absent.
		return store.Item{Key: key, Version: "damaged"}
	}
	return store.Item{Key: key, Version: string(version), Data: data}
}
