// Package tick is the function's pass over every record, once a minute and under a lease. It finishes
// whatever a short path, a lost alarm or a crash has left, tells the policy how the whole fleet stands,
// fires the timers and does the chores.
package tick

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"indexgate/internal/blobroute"
	"indexgate/internal/dispatch"
	"indexgate/internal/state"
	"indexgate/internal/store"
	"indexgate/internal/web"
)

const (
	// idleTicks is how often the budget is read when nothing depends on it.
	idleTicks = 5
	// leaseTicks is how many further ticks may find a lease held. Its holder has then crashed or stalled.
	leaseTicks = 2
)

var errLeaseLost = errors.New("another tick has taken the lease")

// Ticker is safe for concurrent use, and any number of them may share one store.
type Ticker struct {
	dispatcher *dispatch.Dispatcher
	router     *blobroute.Router
	// startedAt and failedTick are what this process knows of ticks that the store cannot show.
	startedAt  time.Time
	failedTick atomic.Pointer[failedTick]
}

// New returns a ticker. It does no I/O.
func New(d *dispatch.Dispatcher, router *blobroute.Router) *Ticker {
	return &Ticker{dispatcher: d, router: router, startedAt: d.DB.Clock.Now()}
}

// tick is one pass over every record, under the lease.
type tick struct {
	dispatch.Pass
	ticker *Ticker
	// fleet has an item for every record. The pass works on its first part: those with triggers, a run or a timer.
	fleet  []dispatch.Item
	holder string
	// unrecorded is the cost of runs granted before the tick whose records do not show them yet.
	unrecorded time.Duration
	books      books
	damaged    []*store.UnreadableError
}

// Tick concludes the runs that have ended, fires the timers, starts what fits, and finishes whatever a
// short path or a crash left. It ends its work before the deadline of ctx. If another tick holds the lease
// it does nothing. Trouble with the search service is in the report; an error means that the store failed.
func (k *Ticker) Tick(ctx context.Context) (Report, error) {
	report, err := k.tick(ctx)
	if err != nil {
		k.failedTick.Store(&failedTick{at: k.dispatcher.Now(), err: err})
	} else if !report.Skipped {
		k.failedTick.Store(nil)
	}
	return report, err
}

func (k *Ticker) tick(ctx context.Context) (Report, error) {
	azure, cancel := dispatch.LeaveTimeToWrite(ctx)
	defer cancel()
	t := &tick{ticker: k, holder: store.Token(k.dispatcher.DB.Random())}
	t.Pass = k.dispatcher.TickPass(azure, t.decideAll)
	if held, err := t.takeLease(ctx); err != nil || !held {
		return Report{Skipped: true}, err
	}
	err := t.work(ctx)
	if err == nil {
		var report Report
		if report, err = t.finish(ctx); err == nil {
			return report, nil
		}
	}
	if errors.Is(err, errLeaseLost) {
		return Report{Skipped: true}, nil
	}
	_ = t.change(ctx, func(s *state.Service) { s.Lease = state.Lease{} }) // If this fails too, the lease runs out by itself.
	return Report{Skipped: true}, fmt.Errorf("tick: %w", err)
}

func (t *tick) work(ctx context.Context) error {
	if err := t.load(ctx); err != nil {
		return err
	}
	if err := t.readBudgetIfDue(ctx); err != nil {
		return err
	}
	reachable := t.ReadError == ""
	if reachable {
		now := t.Now()
		t.Follow(ctx, func(r *state.Record) bool { return r.Due(t.Ticks, now) })
		t.fireTimers(ctx) // Without a reply from the service, the time may be that of a machine whose clock is wrong.
	}
	t.books = t.addUp()
	if err := t.Start(ctx); err != nil {
		return err
	}
	t.SetAlarms(ctx, t.View, dispatch.RecordsOf(t.Items))
	if !reachable {
		return nil
	}
	// Chores come last, so that they never hold up a run.
	for _, chore := range []func(context.Context) error{t.refreshRoutes, t.setTimers, t.sweep, t.recheck, t.prune} {
		if err := chore(ctx); errors.Is(err, errLeaseLost) {
			return err
		} else if err != nil {
			t.Log.Warn("left to a later tick", "error", err)
		}
	}
	return nil
}

func (t *tick) load(ctx context.Context) (err error) {
	if t.Rules, err = t.DB.Rules(ctx, t.Service); err != nil {
		return err
	}
	var records []*state.Record
	records, t.damaged, err = t.DB.Records.List(ctx)
	for _, item := range t.damaged {
		t.Log.Error("a record cannot be read", "indexer", item.Name, "error", state.WithRemedy(item))
	}
	t.fleet = make([]dispatch.Item, 0, len(records))
	resting := make([]*state.Record, 0, len(records))
	for _, r := range records {
		if r.Idle() && r.Timer.Every == 0 {
			resting = append(resting, r)
			continue
		}
		t.fleet = append(t.fleet, t.ItemOf(r))
		if g := &r.Work.Grant; r.InFlight() && g.Tick == t.Ticks-1 {
			t.unrecorded = max(0, t.unrecorded-g.Cost)
		}
	}
	t.Items = t.fleet
	for _, r := range resting {
		t.fleet = append(t.fleet, dispatch.Item{Record: r})
	}
	return err
}

func (t *tick) readBudgetIfDue(ctx context.Context) error {
	if !t.needsBudget() {
		return nil
	}
	if failure := t.RefreshBudget(ctx); failure != nil {
		t.Log.Error("cannot read the budget", "error", failure)
		now := t.Now()
		return t.change(ctx, func(s *state.Service) {
			s.ReadError, s.ReadErrorSince = web.Excerpt(failure.Error()), cmp.Or(s.ReadErrorSince, now)
		})
	}
	if t.Lease.Holder != t.holder {
		return errLeaseLost
	}
	return nil
}

func (t *tick) needsBudget() bool {
	last, now := t.Watch.Last, t.Now()
	// The budget is read once more within a little over a tick of the refill, so that a quota spent
	// in the window's last minutes is noticed.
	lastCall := last.End.Add(-t.TickEvery * 3 / 2)
	switch {
	case !t.BudgetKnown(), t.ReadError != "", t.Ticks-t.ReadTick >= idleTicks, t.ReadTick == 0:
		return true
	case last.Exhausted && !now.Before(last.End):
		return true
	case last.Limited && !last.Exhausted && !now.Before(lastCall) && last.At.Before(lastCall):
		return true
	}
	// A spent budget stays spent until the window ends. Past that, the refill may come at any moment.
	canStart := !t.Paused && (!last.Exhausted || t.Watch.Lockout.From.Before(last.Start))
	return slices.ContainsFunc(t.Items, func(it dispatch.Item) bool {
		r := it.Record
		return r.Due(t.Ticks, now) && (r.InFlight() || canStart && (!r.Idle() || r.TimerDue(now)) && !t.Rules.For(r.Indexer).Paused)
	})
}

// takeLease goes by no clock: it counts the ticks that have found the lease held.
func (t *tick) takeLease(ctx context.Context) (held bool, err error) {
	t.Service, err = t.DB.UpdateService(ctx, func(s *state.Service) error {
		if s.Lease.Holder != "" && s.Lease.Missed+1 < leaseTicks {
			s.Lease.Missed++
			return nil
		}
		s.Lease = state.Lease{Holder: t.holder}
		s.Ticks++
		t.unrecorded = s.Granted
		s.Committed, s.Granted = s.Committed+s.Granted, 0
		s.Running, s.Started = s.Running+s.Started, 0
		return nil
	})
	return err == nil && t.Lease.Holder == t.holder, err
}

// change writes the service's record, if this tick still holds the lease.
func (t *tick) change(ctx context.Context, change func(*state.Service)) error {
	svc, err := t.DB.UpdateService(ctx, func(s *state.Service) error {
		if s.Lease.Holder != t.holder {
			return errLeaseLost
		}
		change(s)
		return nil
	})
	if err == nil {
		t.Service = svc
	}
	return err
}
