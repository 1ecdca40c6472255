package queue

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"indexgate/internal/blobroute"
	"indexgate/internal/clock"
	"indexgate/internal/dispatch"
	"indexgate/internal/dispatch/tick"
	"indexgate/internal/gate"
	"indexgate/internal/state"
	"indexgate/internal/store"
)

// Options describes a Queue. Store and Gate are required.
type Options struct {
	Store  store.Store
	Gate   gate.Gate
	Clock  clock.Clock   // default: the machine's
	Log    *slog.Logger  // default: none
	Random func() uint64 // for tokens and epochs; default: math/rand/v2
	// MoveFrom is as in state.Config.
	MoveFrom string
	// These are as in dispatch.Config.
	DailyCap, Settle, TickEvery time.Duration
	Alarm                       dispatch.Alarm
}

// Queue is safe for concurrent use, and any number of queues may share one store. An unknown indexer is
// a *names.NotFoundError, and package trigger has the other errors that a caller can correct. Any further
// error means that the store or the search service could not be reached.
type Queue struct {
	db         *state.DB
	gate       gate.Gate
	router     *blobroute.Router
	dispatcher *dispatch.Dispatcher
	ticker     *tick.Ticker
}

// New returns a queue. It does no I/O.
func New(o Options) *Queue {
	backend := store.Backend{Store: o.Store, Clock: cmp.Or[clock.Clock](o.Clock, clock.Real{}), Random: o.Random}
	if backend.Random == nil {
		backend.Random = rand.Uint64
	}
	log := cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.Gate.Listing = gate.NewListing(backend.Clock)
	db := state.New(state.Config{Backend: backend, Endpoint: o.Gate.Search.Endpoint(), MoveFrom: o.MoveFrom, Log: log})
	router := blobroute.New(db, o.Gate)
	dispatcher := dispatch.New(dispatch.Config{
		DB: db, Gate: o.Gate, Log: log,
		DailyCap: o.DailyCap, Settle: o.Settle, TickEvery: o.TickEvery, Alarm: o.Alarm,
	})
	return &Queue{db, o.Gate, router, dispatcher, tick.New(dispatcher, router)}
}

// Open shows at start-up whether the store can be used, and belongs to our service. A process that has
// the store to itself also frees the lease, since it knows that any holder is dead.
func (q *Queue) Open(ctx context.Context, exclusive bool) error {
	_, err := q.db.UpdateService(ctx, func(s *state.Service) error {
		if exclusive {
			s.Lease = state.Lease{}
		}
		return nil
	})
	return err
}

// Tick is tick.Ticker.Tick.
func (q *Queue) Tick(ctx context.Context) (tick.Report, error) { return q.ticker.Tick(ctx) }

// Wake is dispatch.Dispatcher.Wake.
func (q *Queue) Wake(ctx context.Context, indexers []string) error {
	return q.dispatcher.Wake(ctx, indexers)
}

// Endpoint is the URL of the search service that the queue serves.
func (q *Queue) Endpoint() string { return q.db.Endpoint }
