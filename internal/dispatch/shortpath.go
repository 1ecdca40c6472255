package dispatch

import (
	"context"
	"errors"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/policy"
	"indexgate/internal/run"
	"indexgate/internal/state"
	"indexgate/internal/waitlist"
)

const (
	// A reading younger than freshFor is good enough to start a run on. One younger than staleAfter is
	// good enough to leave a trigger waiting on.
	freshFor   = 10 * time.Second
	staleAfter = 10 * time.Minute
)

// Wake answers an Alarm. It takes the short path for those indexers, and sets any further alarm that they need.
func (d *Dispatcher) Wake(ctx context.Context, indexers []string) error {
	d.alarms.forget(indexers)
	v, err := d.View(ctx)
	if err != nil {
		return err
	}
	records, errs := make([]*state.Record, len(indexers)), make([]error, len(indexers))
	d.Gate.Each(len(indexers), func(i int) { records[i], errs[i] = d.DB.Records.Get(ctx, indexers[i]) })
	records = slices.DeleteFunc(records, func(r *state.Record) bool { return r == nil || r.Idle() })
	azure, cancel := LeaveTimeToWrite(ctx)
	defer cancel()
	v, records = d.shortPath(ctx, azure, v, records)
	d.SetAlarms(ctx, v, records)
	return errors.Join(errs...)
}

// shortPath makes a pass over a few records. It needs no lease and never reads the fleet, and the tick
// finishes whatever it leaves for any reason. It returns the view and the records as it last saw them.
func (d *Dispatcher) shortPath(ctx, azure context.Context, v waitlist.View, records []*state.Record) (waitlist.View, []*state.Record) {
	if v.Paused || len(records) == 0 {
		return v, records
	}
	p := Pass{Dispatcher: d, View: v, Azure: azure}
	p.decide = p.decideArrivals
	for _, r := range records {
		_, elsewhere := d.starting.LoadOrStore(r.Indexer, true)
		if p.Items = append(p.Items, Item{Record: r, elsewhere: elsewhere}); !elsewhere {
			defer d.starting.Delete(r.Indexer)
		}
	}
	if err := p.startArrivals(ctx); err != nil {
		d.Log.Warn("left to the next tick", "error", err)
	}
	return p.View, RecordsOf(p.Items)
}

func (p *Pass) startArrivals(ctx context.Context) error {
	last, now := p.Watch.Last, p.Now()
	if age := now.Sub(last.At).Abs(); age > staleAfter || age > freshFor && !now.Before(last.End) {
		if err := p.RefreshBudget(ctx); err != nil {
			return err
		}
	}
	// A run that has ended since the last tick must not keep others waiting for the next.
	p.Follow(ctx, func(r *state.Record) bool {
		return r.Work.Attempt.Launched() && p.EndIsAwaited(r, now) || r.ShouldBeIdle(now)
	})
	return p.Start(ctx)
}

// updateBudget makes the budget current before a short path grants runs. A status carries what remains,
// which saves a request.
func (p *Pass) updateBudget(ctx context.Context) error {
	last := p.Watch.Last
	if !last.Limited && p.DailyCap == 0 {
		return nil
	}
	resets := false
	for _, it := range p.Items {
		if later, ok := readingIn(it.status, last); ok {
			p.reading = &later
			return nil
		}
		resets = resets || it.shortlisted && it.Record.Triggers.Waiting().Reset
	}
	// A reset cannot be undone, so it goes only by a reading of its own pass.
	if p.BudgetRead || !resets && p.Now().Sub(last.At).Abs() <= freshFor {
		return nil
	}
	return p.RefreshBudget(ctx)
}

// readingIn brings the last reading up to date from an indexer's status, if that can be done.
func readingIn(status *run.Status, last budget.Budget) (budget.Budget, bool) {
	if status == nil || status.Runtime == nil {
		return last, false
	}
	return last.UpdatedFrom(*status.Runtime)
}

// RefreshBudget reads the budget, and stores the reading.
func (p *Pass) RefreshBudget(ctx context.Context) error {
	svc, err := p.readBudget(ctx, p.Azure)
	if err == nil {
		p.Service, p.BudgetRead = svc, true
	}
	return err
}

// decideArrivals is the short path's decision.
func (p *Pass) decideArrivals(s *state.Service, now time.Time, line []policy.Candidate) ([]policy.Start, error) {
	return policy.Arrive(p.With(s).Conditions(now), line), nil
}
