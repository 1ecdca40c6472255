// Package state defines what the function stores, and the changes to it that need no decision: one
// record for each indexer, one for the service, and the rules.
//
// Every change is one conditional write to one item, so any number of processes may share a store.
package state

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"indexgate/internal/store"
)

// ErrOtherService means that the store holds the queue of another search service.
var ErrOtherService = errors.New("the stored queue belongs to another search service")

// Config describes a DB.
type Config struct {
	store.Backend
	// Endpoint is the search service. A store that names none takes it, and one that names another is
	// refused unless that is MoveFrom.
	Endpoint, MoveFrom string
	Log                *slog.Logger
}

// DB is the function's state in a store. It is safe for concurrent use.
type DB struct {
	Config
	Records *store.Collection[Record, *Record]

	service *store.Collection[Service, *Service]
	rules   *store.Collection[storedRules, *storedRules]
	// serviceSeenAt is when this process last read or wrote the service's record, in Unix milliseconds.
	serviceSeenAt atomic.Int64
}

// New returns the state in a store. It does no I/O.
func New(c Config) *DB {
	return &DB{
		Config:  c,
		Records: store.NewCollection[Record](c.Backend, "indexer/"),
		service: store.NewCollection[Service](c.Backend, "service"),
		rules:   store.NewCollection[storedRules](c.Backend, "rules"),
	}
}

// UpdateRecord changes an indexer's record, which it makes if there is none.
func (db *DB) UpdateRecord(ctx context.Context, indexer string, change func(*Record) error) (*Record, error) {
	r, err := db.Records.Update(ctx, indexer, func(r *Record) error {
		if !r.Stored() {
			r.Indexer, r.Epoch = indexer, store.Token(db.Random())
		}
		return change(r)
	})
	return r, WithRemedy(err)
}

// WithRemedy adds the way out to an error about a damaged record.
func WithRemedy(err error) error {
	if item, damaged := store.Damaged(err); damaged {
		return fmt.Errorf("%w; its triggers cannot run: clear it with \"indexgate queue cancel %s\", and trigger the indexer again", err, item.Name)
	}
	return err
}

// Service reads the service's record. A store that is new, or is being moved, is first given our endpoint.
func (db *DB) Service(ctx context.Context) (*Service, error) {
	s, err := db.service.Get(ctx, "")
	if _, damaged := store.Damaged(err); damaged || err == nil && s.Endpoint != db.Endpoint {
		return db.UpdateService(ctx, func(*Service) error { return nil })
	}
	return s, db.noteSeen(err)
}

// RecentService is Service for a caller that can do with a copy of the given age.
func (db *DB) RecentService(ctx context.Context, maxAge time.Duration) (*Service, error) {
	age := db.Clock.Now().Sub(time.UnixMilli(db.serviceSeenAt.Load()))
	if s := db.service.Cached(""); s != nil && s.Endpoint == db.Endpoint && age.Abs() <= maxAge {
		return s, nil
	}
	return db.Service(ctx)
}

// CachedService is the service's record as this process last saw it, or nil.
func (db *DB) CachedService() *Service { return db.service.Cached("") }

// UpdateService changes the service's record. A damaged one is replaced, since all of it but the pause
// can be learned again. The new one is paused, so that a pause is never lifted by accident.
func (db *DB) UpdateService(ctx context.Context, change func(*Service) error) (*Service, error) {
	var replaced bool
	apply := func(s *Service) error {
		switch s.Endpoint {
		case db.Endpoint:
		case "":
			s.Endpoint, s.Paused = db.Endpoint, s.Paused || replaced
		case db.MoveFrom:
			s.moveTo(db.Endpoint)
		default:
			return fmt.Errorf("%w: it was made for %s, and AZURE_SEARCH_ENDPOINT is %s. Correct the endpoint, or use a new store. "+
				"To run its waiting triggers and resets on the new service, set INDEXGATE_MOVE_FROM=%[2]s", ErrOtherService, s.Endpoint, db.Endpoint)
		}
		return change(s)
	}
	s, err := db.service.Update(ctx, "", apply)
	if replaced = db.service.Discard(ctx, err); replaced {
		db.Log.Error("replaced the service's record, and paused the queue; resume it with: indexgate queue resume", "error", err)
		s, err = db.service.Update(ctx, "", apply)
	}
	return s, db.noteSeen(err)
}

func (db *DB) noteSeen(err error) error {
	if err == nil {
		db.serviceSeenAt.Store(db.Clock.Now().UnixMilli())
	}
	return err
}
