package queue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"indexgate/internal/store"
	"indexgate/internal/text"
)

const (
	// idleTicks is how often the budget is read when nothing depends on it.
	idleTicks = 5
	// wrapUp is the share of a tick's time that is kept for its last writes.
	wrapUp = 8
	// keepGone is how long the record of a deleted indexer outlasts its last trigger.
	keepGone = 30 * 24 * time.Hour
)

// tick is one pass over every record, under the lease.
type tick struct {
	dispatch
	holder string
	// unseen is the cost of runs granted before the tick whose records do not show them yet.
	unseen time.Duration
	books  books
}

// Tick settles the runs in flight, starts what fits, and finishes whatever a short path or a crash
// left. It ends its work before the deadline of ctx. If another tick holds the lease it does nothing.
// Trouble with the search service is in the report; an error means that the store failed.
func (q *Queue) Tick(ctx context.Context) (Report, error) {
	azure := ctx
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		azure, cancel = context.WithDeadline(ctx, deadline.Add(-time.Until(deadline)/wrapUp))
		defer cancel()
	}
	t := &tick{dispatch: dispatch{Queue: q, azure: azure, ticking: true}, holder: store.Token(q.Random())}
	t.decide = t.choose
	held, err := t.takeLease(ctx)
	if err != nil || !held {
		return Report{Skipped: true}, err
	}
	if err = t.pass(ctx); err == nil {
		var report Report
		if report, err = t.finish(ctx); err == nil {
			return report, nil
		}
	}
	if errors.Is(err, errLeaseLost) {
		return Report{Skipped: true}, nil
	}
	t.dropLease(ctx)
	return Report{Skipped: true}, fmt.Errorf("tick: %w", err)
}

func (t *tick) pass(ctx context.Context) error {
	if err := t.load(ctx); err != nil {
		return err
	}
	if err := t.readBudgetIfDue(ctx); err != nil {
		return err
	}
	reachable := t.svc.Trouble == ""
	if reachable {
		t.follow(ctx, t.due)
	}
	t.books = t.audit()
	if err := t.start(ctx); err != nil || !reachable {
		return err
	}
	// Chores come last, so that they never hold up a run.
	for _, chore := range []func(context.Context) error{t.refreshRoutes, t.sweep, t.prune} {
		if err := chore(ctx); errors.Is(err, errLeaseLost) {
			return err
		} else if err != nil {
			t.Log.Warn("left to a later tick", "error", err)
		}
	}
	return nil
}

func (t *tick) load(ctx context.Context) error {
	records, err := t.allRecords(ctx)
	t.looks = make([]look, len(records))
	for i, r := range records {
		_, spared := t.hurrying.Load(r.Indexer)
		t.looks[i] = look{record: r, spared: spared}
		if g := r.Work.Grant; r.Work.Attempt.InFlight() && g.Tick == t.svc.Tick-1 {
			t.unseen = max(0, t.unseen-g.Cost)
		}
	}
	return err
}

func (t *tick) due(r *record) bool { return r.Work.NextLook <= t.svc.Tick }

func (t *tick) readBudgetIfDue(ctx context.Context) error {
	if !t.needsBudget() {
		return nil
	}
	azure, cancel := context.WithTimeout(t.azure, requestLimit)
	defer cancel()
	svc, failed := t.readBudget(ctx, azure)
	if failed != nil {
		t.Log.Error("cannot read the budget", "error", failed)
		var err error
		if svc, err = t.change(ctx, func(s *service) { s.Trouble = text.Clip(failed.Error(), maxWhy) }); err != nil {
			return err
		}
	}
	if svc.Lease.Holder != t.holder {
		return errLeaseLost
	}
	t.svc, t.read = svc, failed == nil
	return nil
}

func (t *tick) needsBudget() bool {
	s, now := t.svc, t.now()
	last := s.Watch.Last
	// The budget is read once more within a little over a tick of the refill, so that a quota spent
	// in the window's last minutes is noticed.
	lastCall := last.End.Add(-t.TickEvery * 3 / 2)
	switch {
	case !s.known(), s.Trouble != "", s.Tick-s.ReadTick >= idleTicks, s.ReadTick == 0:
		return true
	case last.Exhausted && !now.Before(last.End):
		return true
	case last.Limited && !last.Exhausted && !now.Before(lastCall) && last.At.Before(lastCall):
		return true
	}
	// A spent budget stays spent until the window ends. Past that, the refill may come at any moment.
	canStart := !s.Paused && (!last.Exhausted || s.Watch.Lockout.From.Before(last.Start))
	for i := range t.looks {
		if r := t.looks[i].record; t.due(r) && (r.Work.Attempt.InFlight() || canStart && r.waiting() > 0) {
			return true
		}
	}
	return false
}

// prune removes the records of indexers that are long gone, so that state follows the fleet.
func (t *tick) prune(ctx context.Context) error {
	now := t.now()
	for i := range t.looks {
		r := t.looks[i].record
		if !r.Gone || now.Sub(r.Touched) < keepGone || r.waiting() > 0 || r.Work.Attempt.InFlight() {
			continue
		}
		if err := t.records.Remove(ctx, r.Indexer, r.Version()); err != nil {
			return fmt.Errorf("remove the record of %s: %w", r.Indexer, err)
		}
		t.looks[i].record = &record{}
		svc, err := t.change(ctx, func(s *service) {
			s.Totals.add(&r.Totals, -1)
			s.Reported.add(&r.Totals, -1)
			s.Ledger.Base -= r.Totals.Runtime
		})
		if err != nil {
			return err
		}
		t.svc = svc
	}
	return nil
}
