package queue

import (
	"context"
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/names"
	"indexgate/internal/run"
	"indexgate/internal/store"
)

const (
	// shortPathLimit is all the time that a request spends on the search service, apart from expanding globs.
	shortPathLimit = 2 * time.Second
	// hurryEvery keeps a burst for one indexer from taking the short path once for each trigger.
	hurryEvery = 5 * time.Second
)

// Request asks that indexers catch up.
type Request struct {
	Patterns []string // from names.ParsePatterns
	Priority budget.Priority
	Reset    bool
	Awaited  bool          // someone waits on the result
	Estimate time.Duration // of each run; zero to learn it
	Key      string        // the Idempotency-Key, if any
}

// order is one trigger to be stored.
type order struct {
	indexer string
	lane    laneID
	Request
	// status and unfit are what checking the indexer's name has shown, if it needed checking.
	status *run.Status
	unfit  string
	// also, if set, is applied to the record in the same write. Its error prevents the trigger.
	also func(*record) error
}

// receipt is a stored trigger.
type receipt struct {
	record   *record
	sequence sequence
	// status, if set, was read when no trigger but this one's request had come.
	status *run.Status
	hurry  bool
}

// Submit stores one trigger for each indexer, then starts at once what the policy allows. Once it
// returns them, the triggers are never lost. An unknown indexer is a *names.NotFoundError, and then
// nothing is stored.
func (q *Queue) Submit(ctx context.Context, req Request) ([]api.Trigger, error) {
	orders, err := q.expand(ctx, req)
	if err != nil {
		return nil, err
	}
	azure, cancel := context.WithTimeout(ctx, shortPathLimit)
	defer cancel()
	if orders == nil {
		if orders, err = q.verify(ctx, azure, req); err != nil {
			return nil, err
		}
	}
	return q.accept(ctx, azure, orders)
}

// accept stores the orders, takes the short path, and describes the triggers.
func (q *Queue) accept(ctx, azure context.Context, orders []order) ([]api.Trigger, error) {
	receipts, err := q.store(ctx, orders)
	if err != nil {
		return nil, err
	}
	svc := q.shortPath(ctx, azure, receipts)
	now := q.now()
	triggers := make([]api.Trigger, 0, len(receipts))
	for _, r := range receipts {
		if r.sequence == 0 { // its order found nothing to do
			continue
		}
		trigger, err := q.describe(svc, r.record, r.sequence, now)
		if err != nil {
			return nil, err
		}
		triggers = append(triggers, trigger)
	}
	return triggers, nil
}

func (q *Queue) store(ctx context.Context, orders []order) ([]receipt, error) {
	receipts := make([]receipt, len(orders))
	return receipts, q.each(len(orders), func(i int) (err error) {
		o, out := orders[i], &receipts[i]
		out.record, err = q.records.Update(ctx, o.indexer, func(r *record) error {
			*out = receipt{}
			if !r.Stored() {
				r.Indexer, r.Epoch = o.indexer, store.Token(q.Random())
			}
			return o.enter(r, out, q.now())
		})
		return err
	})
}

// enter adds the order's trigger to its record, unless its key has one already.
func (o order) enter(r *record, out *receipt, now time.Time) error {
	if o.also != nil {
		if err := o.also(r); err != nil {
			return err
		}
	}
	var hash string
	var first sequence
	if o.Key != "" {
		hash = hashKey(o.Key)
		var stands, reset bool
		if first, stands, reset = r.repeat(hash, o.Reset); stands {
			out.sequence = first
			return store.ErrUnchanged
		}
		o.lane = laneFor(o.Priority, reset)
	}
	alone := r.waiting() == 0 && !r.Work.Attempt.InFlight()
	out.hurry = o.lane != uploadLane && (r.waitingIn(o.lane) == 0 || o.Awaited || now.Sub(r.Work.HurriedAt).Abs() >= hurryEvery)
	out.sequence = r.add(o.lane, o.Awaited, o.Estimate, now)
	if hash != "" {
		r.keep(key{hash, out.sequence}, o.Reset)
		r.rejoin(first, out.sequence)
	}
	if out.hurry {
		r.Work.HurriedAt = now
	}
	switch {
	case o.unfit != "" && alone:
		r.Gone, out.hurry = true, false
		r.settle(r.issued(), outcome{Why: o.unfit}, now)
	case o.status != nil && alone:
		r.learn(*o.status)
		out.status = o.status
	}
	return nil
}

func (req Request) orders(names []string) []order {
	orders := make([]order, len(names))
	for i, name := range names {
		orders[i] = order{indexer: name, lane: laneFor(req.Priority, req.Reset), Request: req}
	}
	return orders
}

// expand returns the orders of a request that has globs, and nil for one that has none.
func (q *Queue) expand(ctx context.Context, req Request) ([]order, error) {
	if !slices.ContainsFunc(req.Patterns, names.IsGlob) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	names, err := q.list(ctx, req.Patterns)
	return req.orders(names), err
}
