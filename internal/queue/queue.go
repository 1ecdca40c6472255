package queue

import (
	"errors"
	"log/slog"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"indexgate/internal/clock"
	"indexgate/internal/gate"
	"indexgate/internal/store"
)

// The errors that a caller can mend. An unknown indexer is a *names.NotFoundError; any other error
// means that the store or the search service could not be reached.
var (
	ErrUnknownTrigger   = errors.New("there is no such trigger")
	ErrForgotten        = errors.New("the trigger ended long ago, and its outcome is no longer kept")
	ErrFinished         = errors.New("the trigger has already ended")
	ErrTooManyCancelled = errors.New("too many of this indexer's triggers were cancelled one by one; cancel them all with POST /queue/cancel")
)

// Options describes a Queue. Store and Gate are required.
type Options struct {
	Store    store.Store
	Gate     gate.Gate
	Clock    clock.Clock   // default: the machine's
	DailyCap time.Duration // zero is none
	Log      *slog.Logger  // default: none
	Random   func() uint64 // for tokens and epochs; default: math/rand/v2
	// TickEvery is the time between ticks. Anything less than a minute counts as a minute, so that
	// faster ticks also poll and retry faster.
	TickEvery time.Duration
}

// Queue accepts triggers and dispatches their runs. It is safe for concurrent use, and any number of
// queues may share one store.
type Queue struct {
	Options
	records *store.Collection[record, *record]
	service *store.Collection[service, *service]
	routes  *store.Collection[routeList, *routeList]
	reading *gate.SharedReading[*service]
	listing *gate.SharedReading[[]string]
	roster  atomic.Pointer[roster]
	// hurrying holds the indexers that a short path of this process is starting, which its ticks leave alone.
	hurrying sync.Map
}

// New returns a queue. It does no I/O.
func New(o Options) *Queue {
	if o.Clock == nil {
		o.Clock = clock.Real{}
	}
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	if o.Random == nil {
		o.Random = rand.Uint64
	}
	o.TickEvery = max(o.TickEvery, tickLength)
	return &Queue{
		Options: o,
		records: store.NewCollection[record](store.Backend{Store: o.Store, Clock: o.Clock, Random: o.Random}, "indexer/"),
		service: store.NewCollection[service](store.Backend{Store: o.Store, Clock: o.Clock, Random: o.Random}, "service"),
		routes:  store.NewCollection[routeList](store.Backend{Store: o.Store, Clock: o.Clock, Random: o.Random}, "routes"),
		reading: gate.NewSharedReading[*service](),
		listing: gate.NewSharedReading[[]string](),
	}
}

// now is the service's time.
func (q *Queue) now() time.Time { return q.Gate.Search.Now().UTC() }

// each runs work for 0 to n-1, several at once, and returns the first error by index.
func (q *Queue) each(n int, work func(i int) error) error {
	errs := make([]error, n)
	q.Gate.Each(n, func(i int) { errs[i] = work(i) })
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
