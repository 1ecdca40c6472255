package tick

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"indexgate/internal/dispatch"
	"indexgate/internal/run"
	"indexgate/internal/search"
	"indexgate/internal/state"
)

const (
	// An idle indexer is looked at again after 2, 4, 8 and so on up to so many ticks, and so many in one tick.
	longestRecheck  = 60
	rechecksPerTick = 20
	// keepGone is how long the record of a deleted indexer outlasts its last trigger.
	keepGone = 30 * 24 * time.Hour
)

// refreshRoutes reads the blob routes again if that is due, and triggers the indexers that are new to them.
func (t *tick) refreshRoutes(ctx context.Context) error {
	azure, cancel := context.WithTimeout(t.Azure, dispatch.RequestLimit)
	defer cancel()
	return t.ticker.router.Refresh(ctx, azure, t.Service, func(indexers []string, key string) error {
		orders := make([]dispatch.Order, len(indexers))
		for i, name := range indexers {
			orders[i] = dispatch.Order{Indexer: name, Key: key, RulePriority: true, NewData: true}
		}
		_, _, err := t.Admit(ctx, t.Azure, t.View, orders)
		return err
	})
}

// recheck reads the status of idle indexers whose records only someone else's run can change: those that
// stand failed or have failed documents, and those that we were asked about and have never run, if
// the budget has shown other people's runs since.
func (t *tick) recheck(ctx context.Context) error {
	var due []*dispatch.Item
	for i := range t.fleet {
		r := t.fleet[i].Record
		troubled := r.Triggers.Failure().Triggers > 0 || r.Recent.Last.Failed > 0
		watched := r.Inspected && !r.Gone && r.Touched.IsZero() && r.Timer.Every == 0 && t.Ledger.OthersSeenAt.After(r.CheckedAt)
		if (troubled || watched) && r.Idle() && state.TicksAhead(r.Recheck.Tick, t.Ticks) == 0 {
			due = append(due, &t.fleet[i])
		}
	}
	slices.SortStableFunc(due, func(a, b *dispatch.Item) int { return cmp.Compare(a.Record.Recheck.After, b.Record.Recheck.After) })
	return t.Gate.TryEach(ctx, min(len(due), rechecksPerTick), func(ctx context.Context, i int) error {
		it, last := due[i], due[i].Record.Recheck.After
		var status run.Status
		var err error
		if last > 0 { // the first time only sets the clock, since the record has just been written
			status, err = t.ReadStatus(it.Record.Clone())
		}
		return t.Write(ctx, it, func(r *state.Record) error {
			after := min(max(2, 2*last), longestRecheck)
			r.Recheck, r.Gone = state.Recheck{Tick: t.Ticks + uint64(after), After: after}, r.Gone || search.NotFound(err)
			if gone := r.Gone; !status.At.IsZero() {
				r.Learn(status, t.Watch)
				r.Gone = gone && r.Triggers.Failure().Triggers > 0 // a disabled indexer has a status too
			}
			return nil
		})
	})
}

// prune removes the records of indexers that are long gone, so that the state follows the fleet.
func (t *tick) prune(ctx context.Context) error {
	now := t.Now()
	for i := range t.fleet {
		r := t.fleet[i].Record
		if !r.Gone || now.Sub(r.Touched) < keepGone || !r.Idle() {
			continue
		}
		if err := t.DB.Records.Remove(ctx, r.Indexer, r.Version()); err != nil {
			return fmt.Errorf("remove the record of %s: %w", r.Indexer, err)
		}
		t.fleet[i].Record = &state.Record{}
		if err := t.change(ctx, func(s *state.Service) {
			s.Reported.Subtract(&r.Totals)
			s.Ledger.Base -= r.Totals.Runtime
		}); err != nil {
			return err
		}
	}
	return nil
}
