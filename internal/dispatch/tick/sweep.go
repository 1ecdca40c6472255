package tick

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/dispatch"
	"indexgate/internal/run"
	"indexgate/internal/search"
	"indexgate/internal/state"
	"indexgate/internal/store"
	"indexgate/internal/trigger"
)

const (
	// sweepBatch is how many indexers one tick reads.
	sweepBatch = 500
	// Indexers whose status cannot be read are tried again in later ticks, but only so many so often.
	maxMissed  = 100
	sweepTries = 10
)

// sweep goes on searching the fleet for runs that the last lockout cost, once the refill is confirmed.
func (t *tick) sweep(ctx context.Context) error {
	s, lockout := t.Sweep, t.Watch.Lockout
	if !lockout.Until.IsZero() && !lockout.From.Equal(s.Lockout.From) {
		s = state.Sweep{Lockout: lockout}
	}
	if s.Done || s.Lockout.Until.IsZero() {
		return nil
	}
	batch, err := t.enabledIndexers()
	if err != nil {
		return fmt.Errorf("sweep: %w", err)
	}
	batch = slices.DeleteFunc(batch, func(name string) bool { return name <= s.After && !slices.Contains(s.Missed, name) })
	last := len(batch) <= sweepBatch
	batch = batch[:min(len(batch), sweepBatch)]

	orders, missed := t.findEndedByQuota(batch, s.Lockout)
	orders = slices.DeleteFunc(orders, func(o dispatch.Order) bool {
		return slices.ContainsFunc(t.damaged, func(item *store.UnreadableError) bool { return item.Name == o.Indexer })
	})
	if _, err := t.StoreOrders(ctx, t.View, orders); err != nil {
		return fmt.Errorf("sweep: %w", err)
	}
	if len(orders) > 0 {
		t.Log.Info("queued runs that the quota refused or stopped", "indexers", len(orders))
	}
	if len(missed) > maxMissed { // go back to the first that does not fit the list
		batch, missed, last = batch[:slices.Index(batch, missed[maxMissed])], missed[:maxMissed], false
	}
	if len(batch) > 0 {
		s.After = max(s.After, batch[len(batch)-1])
	}
	if s.Missed = missed; last {
		s.Tries++
		s.Done = len(missed) == 0 || s.Tries == sweepTries
	}
	if s.Done && len(missed) > 0 {
		t.Log.Error("the sweep gave up on indexers whose status cannot be read", "indexers", missed)
	}
	return t.change(ctx, func(svc *state.Service) { svc.Sweep = s })
}

// findEndedByQuota returns orders for those of the indexers whose newest run the quota refused or stopped,
// and the names whose status could not be read.
func (t *tick) findEndedByQuota(indexers []string, lockout budget.Lockout) (orders []dispatch.Order, missed []string) {
	azure, cancel := context.WithTimeout(t.Azure, dispatch.RequestLimit)
	defer cancel()
	_ = t.Gate.Scan(azure, indexers, func(i int, status run.Status, err error) error { // Nothing stops this scan.
		if err != nil && !search.NotFound(err) {
			missed = append(missed, indexers[i])
		}
		newest := slices.IndexFunc(status.Entries, run.Entry.CatchesUp)
		if newest < 0 {
			return nil
		}
		// The service's clock is read in whole seconds, so a run that failed in the second of the refill may have come before it.
		e, watch := status.Entries[newest], budget.Watch{Last: t.Watch.Last, Lockout: lockout}
		if !e.Succeeded() {
			watch.Lockout.Until = lockout.Until.Add(time.Second)
		}
		if run.EndedByQuota(e, watch) {
			orders = append(orders, sweptOrder(indexers[i], e.Start, lockout.Until))
		}
		return nil
	})
	slices.SortFunc(orders, func(a, b dispatch.Order) int { return strings.Compare(a.Indexer, b.Indexer) })
	slices.Sort(missed)
	return orders, missed
}

// sweptOrder triggers an indexer once for each lockout. A run that we followed ourselves is left to its
// own triggers, which wait for another or were cancelled, and one that we start now will catch up anyway.
func sweptOrder(indexer string, began, refill time.Time) dispatch.Order {
	return dispatch.Order{Indexer: indexer, Kind: trigger.CatchUp, Priority: budget.Bulk, Before: func(r *state.Record) error {
		if !r.CatchUpSince.Before(refill) || !r.LastRun.Start.Before(began) || r.Triggers.Running().Count > 0 {
			return store.ErrUnchanged
		}
		if r.CatchUpSince = refill; !began.Before(refill) {
			r.CatchUpSince = began.Add(time.Millisecond)
		}
		return nil
	}}
}
