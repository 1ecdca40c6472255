package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/dispatch"
	"indexgate/internal/gate"
	"indexgate/internal/names"
	"indexgate/internal/search"
	"indexgate/internal/state"
	"indexgate/internal/store"
	"indexgate/internal/trigger"
	"indexgate/internal/waitlist"
	"indexgate/internal/webhook"
)

const (
	// shortPathLimit is all the time that a request spends on the search service, apart from expanding globs.
	shortPathLimit = 2 * time.Second
	// listLimit is the time that a glob gets.
	listLimit = 20 * time.Second
	// fewNames is how many unfamiliar indexers are asked after one by one. For more, the list is cheaper.
	fewNames = 8
)

// Request asks that indexers catch up.
type Request struct {
	Patterns []string         // from names.ParsePatterns
	Priority *budget.Priority // nil leaves it to the rules
	Reset    bool
	Awaited  bool          // someone waits on the result
	Estimate time.Duration // of each run; zero to learn it
	Settle   time.Duration // the least quiet time, where that is more than the function's own
	Key      string        // the Idempotency-Key, if any
	Endpoint string        // the search service that the caller means, if it names one
}

// Submit stores one trigger for each indexer, then starts at once what the policy allows. Once it
// returns them, the triggers are never lost. If an indexer is unknown, nothing is stored.
func (q *Queue) Submit(ctx context.Context, req Request) ([]api.Trigger, error) {
	v, err := q.viewForIntake(ctx)
	if err != nil {
		return nil, err
	}
	began, limit := time.Now(), shortPathLimit
	if slices.ContainsFunc(req.Patterns, names.IsGlob) {
		limit = listLimit
	}
	orders, err := q.resolve(ctx, req.Patterns, limit)
	if err != nil {
		return nil, err
	}
	for i := range orders {
		o := &orders[i]
		o.Request = trigger.Request{Reset: req.Reset, Awaited: req.Awaited, Estimate: req.Estimate, Settle: req.Settle, Key: req.Key}
		o.Priority, o.RulePriority, o.NewData = *cmp.Or(req.Priority, new(budget.Normal)), req.Priority == nil, true
	}
	azure, cancel := context.WithTimeout(ctx, min(shortPathLimit, limit-time.Since(began)))
	defer cancel()
	return q.admit(ctx, azure, v, orders)
}

// SubmitBlobs stores a trigger for each indexer whose data source covers one of the blobs.
func (q *Queue) SubmitBlobs(ctx context.Context, blobs []webhook.Blob) ([]api.Trigger, error) {
	if len(blobs) == 0 {
		return []api.Trigger{}, nil
	}
	v, err := q.viewForIntake(ctx)
	if err != nil {
		return nil, err
	}
	azure, cancel := context.WithTimeout(ctx, shortPathLimit)
	defer cancel()
	targets, err := q.router.Route(ctx, azure, v.Service, blobs)
	if err != nil {
		return nil, err
	}
	orders := make([]dispatch.Order, len(targets))
	for i, target := range targets {
		if orders[i] = (dispatch.Order{Indexer: target.Indexer, RulePriority: true, NewData: true}); target.Unfinished {
			orders[i].Kind = trigger.Upload
		}
	}
	return q.admit(ctx, azure, v, orders)
}

// viewForIntake lets triggers in although the rules are damaged. Nothing starts until they are replaced.
func (q *Queue) viewForIntake(ctx context.Context) (waitlist.View, error) {
	v, err := q.dispatcher.View(ctx)
	if _, damaged := store.Damaged(err); damaged && v.Service != nil {
		v.Service = v.Clone()
		v.Paused, err = true, nil
	}
	return v, err
}

// admit stores the orders, takes the short path, and describes the triggers.
func (q *Queue) admit(ctx, azure context.Context, v waitlist.View, orders []dispatch.Order) ([]api.Trigger, error) {
	v, receipts, err := q.dispatcher.Admit(ctx, azure, v, orders)
	if err != nil {
		return nil, err
	}
	now, triggers := q.dispatcher.Now(), make([]api.Trigger, 0, len(receipts))
	for _, r := range receipts {
		if r.Number == 0 {
			continue
		}
		described, err := q.describe(v, r.Record, r.Number, now)
		if err != nil {
			return nil, err
		}
		triggers = append(triggers, described)
	}
	return triggers, nil
}

// resolve returns an order for each indexer that the patterns name. A name that has a record needs no
// request. If the service cannot be asked within the limit, plain names are taken on trust.
func (q *Queue) resolve(ctx context.Context, patterns []string, limit time.Duration) ([]dispatch.Order, error) {
	patterns, known, err := q.knownNames(ctx, patterns)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	checked := map[string]dispatch.Order{}
	azure, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	resolved, err := q.gate.Resolve(azure, gate.Lookup{Patterns: patterns, Known: known, MaxSingleLookups: fewNames, Exists: func(azure context.Context, name string) (bool, error) {
		indexer, err := q.gate.Search.Indexer(azure, name)
		order := dispatch.Order{Unchecked: err != nil}
		if indexer.Disabled {
			order.WhyCannotRun = gate.WhyDisabled
		}
		mu.Lock()
		defer mu.Unlock()
		checked[name] = order
		return !search.NotFound(err), nil
	}})
	trusted := errors.Is(err, gate.ErrNoList) && !slices.ContainsFunc(patterns, names.IsGlob)
	if trusted {
		resolved.Names = patterns
	} else if err != nil {
		return nil, err
	}
	orders := make([]dispatch.Order, len(resolved.Names))
	for i, name := range resolved.Names {
		orders[i] = checked[name]
		orders[i].Indexer, orders[i].Unchecked = name, orders[i].Unchecked || trusted
	}
	return orders, nil
}

// knownNames finds the plain names that a record vouches for, and corrects those that a record knows to be misspelt.
func (q *Queue) knownNames(ctx context.Context, given []string) (patterns []string, known map[string]bool, err error) {
	patterns, vouched := slices.Clone(given), make([]bool, len(given))
	err = q.gate.TryEach(ctx, len(given), func(ctx context.Context, i int) (err error) {
		if names.IsGlob(given[i]) {
			return nil
		}
		r := q.db.Records.Cached(given[i])
		if r == nil || r.Gone {
			if r, err = q.db.Records.Get(ctx, given[i]); err != nil {
				return state.WithRemedy(err)
			}
		}
		if vouched[i] = r.Stored() && !r.Gone && !r.Unchecked; vouched[i] {
			patterns[i] = r.Name()
		}
		return nil
	})
	known = make(map[string]bool, len(given))
	for i, name := range patterns {
		known[name] = vouched[i]
	}
	return patterns, known, err
}
