package dispatch

import (
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/policy"
	"indexgate/internal/run"
	"indexgate/internal/state"
)

// books is what a tick adds up from the records.
type books struct {
	totals state.Totals
	// outstanding is what the runs granted before this tick are still expected to use, and running counts them.
	outstanding time.Duration
	running     int
	// unseen counts those that have not been seen to begin, and queued those of them accepted over a tick ago.
	unseen, queued int
	passes, loads  int           // as in the service's record
	longest        time.Duration // of the runs that ended lately
	// own is our recent runtime, and ownTotal all of it ever.
	own      budget.OwnRuns
	ownTotal time.Duration
	peers    run.Peers
	fleet    policy.Fleet
}

// addUp sums the records as of the last reading.
func (t *tick) addUp() books {
	reading, now := &t.Watch.Last, t.Now()
	b := books{own: budget.OwnRuns{At: reading.At}}
	for i := range t.items {
		r := t.items[i].record
		b.totals.Add(&r.Totals)
		b.fleet.Add(r.Profile, now)
		r.Work.Attempt.CountOwn(&b.own, r.LastRun, reading.RunLimit())
		if reading.At.Sub(r.LastRun.End) < budget.MaxLag {
			b.longest = max(b.longest, r.LastRun.Length())
		}
		if r.InFlight() {
			b.addFlight(r, reading, t.Ticks)
		}
	}
	b.ownTotal += b.totals.Runtime
	b.peers = run.PeersOf(func(yield func(*run.Costs) bool) {
		for i := 0; i < len(t.items) && yield(&t.items[i].record.Costs); i++ {
		}
	})
	return b
}

func (b *books) addFlight(r *state.Record, reading *budget.Budget, tick uint64) {
	w, limit := &r.Work, reading.RunLimit()
	var elapsed time.Duration
	if w.Attempt.Phase == run.Running {
		elapsed = w.Attempt.Span(reading.At, limit).Length()
	}
	if b.ownTotal += elapsed; w.Attempt.Doubted() {
		b.longest = max(b.longest, elapsed)
	}
	if !w.Attempt.Spending(reading.At, limit) {
		return
	}
	if w.Grant.Reset {
		b.passes++
	}
	if r.Costs.Unfinished {
		b.loads++
	}
	if w.Grant.Tick == tick { // the service's record counts it as granted
		return
	}
	b.outstanding += reading.Within(run.Outstanding(w.Grant.Cost, elapsed, limit))
	b.running++
	if w.Attempt.Phase != run.Running {
		b.unseen++
		if w.Attempt.Accepts > 0 && reading.At.Sub(w.Grant.At) >= minTick {
			b.queued++
		}
	}
}

// decideAll is the tick's decision. It first brings the service's record up to date with the books.
func (t *tick) decideAll(s *state.Service, now time.Time, line []policy.Candidate) ([]policy.Start, error) {
	if s.Lease.Holder != t.holder {
		return nil, errLeaseLost
	}
	var others time.Duration
	if t.budgetRead {
		s.ReadTick = s.Ticks
		s.Ledger, others = s.Ledger.Observe(t.Watch.Last, t.books.ownTotal, t.books.own.Recent)
	}
	s.Committed = t.books.outstanding + t.unrecorded + s.Ledger.Committed(s.Watch.Last)
	s.Running, s.Unseen, s.Peers = t.books.running, t.books.unseen, t.books.peers
	s.Passes, s.Loads = t.books.passes, t.books.loads

	news := t.books.totals
	news.Subtract(&s.Totals)
	s.Totals = t.books.totals
	s.Memory = s.Memory.Observe(policy.Activity{
		Now: now, Triggers: max(0, news.Triggers), Longest: t.books.longest, Others: others,
		Queued: t.books.queued, Begun: t.books.running - t.books.unseen,
	})
	if !s.BudgetKnown() {
		return nil, nil
	}
	situation := t.situation(s, now)
	situation.Fleet = t.books.fleet
	var starts []policy.Start
	starts, s.Memory = policy.Tick(situation, line)
	return starts, nil
}
