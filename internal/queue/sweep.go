package queue

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/run"
	"indexgate/internal/search"
	"indexgate/internal/store"
)

const (
	// sweepBatch is how many indexers one tick reads.
	sweepBatch = 500
	// Indexers whose status cannot be read are tried again in later ticks, but only so many so often.
	maxMissed  = 100
	sweepTries = 10
)

// sweep is the search of the fleet for runs that one lockout cost, whoever started them.
type sweep struct {
	Lockout budget.Lockout `json:"lockout"`
	After   string         `json:"after,omitempty"` // the last name that has been read
	Missed  []string       `json:"missed,omitempty"`
	Tries   int            `json:"tries,omitempty"` // since the end of the fleet was reached
	Done    bool           `json:"done,omitempty"`
}

// sweep goes on with the sweep of the last lockout, once the refill is confirmed.
func (t *tick) sweep(ctx context.Context) error {
	s, lockout := t.svc.Sweep, t.svc.Watch.Lockout
	if !lockout.Until.IsZero() && !lockout.Until.Equal(s.Lockout.Until) {
		s = sweep{Lockout: lockout}
	}
	if s.Done || s.Lockout.Until.IsZero() {
		return nil
	}
	azure, cancel := context.WithTimeout(t.azure, listLimit)
	defer cancel()
	fleet, err := t.Gate.Search.Indexers(azure)
	if err != nil {
		return fmt.Errorf("sweep: %w", err)
	}
	var names []string
	for _, x := range fleet {
		if !x.Disabled && (x.Name > s.After || slices.Contains(s.Missed, x.Name)) {
			names = append(names, x.Name)
		}
	}
	slices.Sort(names)
	last := len(names) <= sweepBatch
	names = names[:min(len(names), sweepBatch)]

	orders, missed := t.casualties(azure, names, s.Lockout)
	if _, err := t.store(ctx, orders); err != nil {
		return fmt.Errorf("sweep: %w", err)
	}
	if len(orders) > 0 {
		t.Log.Info("queued runs that the quota refused or stopped", "indexers", len(orders))
	}
	if len(missed) > maxMissed { // go back to the first that does not fit the list
		names, missed, last = names[:slices.Index(names, missed[maxMissed])], missed[:maxMissed], false
	}
	if len(names) > 0 {
		s.After = max(s.After, names[len(names)-1])
	}
	if s.Missed = missed; last {
		s.Tries++
		s.Done = len(missed) == 0 || s.Tries == sweepTries
	}
	if s.Done && len(missed) > 0 {
		t.Log.Error("sweep gave up on indexers whose status cannot be read", "indexers", missed)
	}
	_, err = t.change(ctx, func(svc *service) { svc.Sweep = s })
	return err
}

// casualties returns orders for those of the indexers whose newest run the quota refused or stopped,
// and the names whose status could not be read.
func (t *tick) casualties(azure context.Context, names []string, lockout budget.Lockout) (orders []order, missed []string) {
	found := make([]*order, len(names))
	_ = t.Gate.Scan(azure, names, func(i int, status run.Status, err error) error { // nothing stops this scan
		if err != nil && search.StatusOf(err) != http.StatusNotFound {
			missed = append(missed, names[i])
		}
		newest := slices.IndexFunc(status.Entries, run.Entry.CatchesUp)
		if newest >= 0 && t.casualty(status.Entries[newest], lockout) {
			began := status.Entries[newest].Start
			found[i] = &order{indexer: names[i], lane: sweptLane, also: func(r *record) error { return r.sweepIn(began, lockout.Until) }}
		}
		return nil
	})
	for _, o := range found {
		if o != nil {
			orders = append(orders, *o)
		}
	}
	slices.Sort(missed)
	return orders, missed
}

// casualty allows for the service's clock being read in whole seconds: a run that failed in the second
// in which the refill was confirmed may have come before it.
func (t *tick) casualty(e run.Entry, lockout budget.Lockout) bool {
	if !e.Succeeded() {
		lockout.Until = lockout.Until.Add(time.Second)
	}
	return run.EndedByQuota(e, budget.Watch{Last: t.svc.Watch.Last, Lockout: lockout})
}

// sweepIn lets a swept trigger in once for each lockout. A run that we followed ourselves is left to
// its own triggers, which wait for another or were cancelled; one that we start now will catch up anyway.
func (r *record) sweepIn(began, refill time.Time) error {
	if !r.SweptAt.Before(refill) || !r.LastRun.Start.Before(began) || r.inFlight() > 0 {
		return store.ErrUnchanged
	}
	r.SweptAt = refill
	return nil
}
