package tick

import (
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/dispatch"
	"indexgate/internal/policy"
	"indexgate/internal/run"
	"indexgate/internal/state"
	"indexgate/internal/traffic"
)

// books is what a tick adds up from the records.
type books struct {
	// outstanding is what the runs granted before this tick are still expected to use, and running counts them.
	outstanding time.Duration
	running     int
	// unseen counts those that have not been seen to begin, and queued those of them accepted over a tick ago.
	unseen, queued  int
	guessed, atRisk time.Duration // as in the service's record
	// own is our recent runtime, and ownTotal all of it ever.
	own      budget.OwnRuns
	ownTotal time.Duration
	peers    cost.Peers
	fleet    traffic.Fleet
}

// addUp sums the records as of the last reading.
func (t *tick) addUp() books {
	reading, now := &t.Watch.Last, t.Now()
	b := books{own: budget.OwnRuns{At: reading.At}}
	members, lately := make([]traffic.Member, len(t.fleet)), reading.At.Add(-budget.MaxLag)
	for i := range t.fleet {
		r := t.fleet[i].Record
		b.ownTotal += r.Totals.Runtime
		members[i] = t.Member(r)
		if r.InFlight() || r.LastRun.End.After(lately) {
			r.Work.Attempt.CountOwn(&b.own, r.LastRun, reading.RunLimit())
		}
		if r.InFlight() {
			b.addFlight(r, reading, t.Ticks)
		}
	}
	b.peers = cost.PeersOf(func(yield func(*cost.Model) bool) {
		for i := range t.fleet {
			if !yield(&t.fleet[i].Record.Costs) {
				return
			}
		}
	})
	b.fleet = t.Memory.Survey(members, b.peers, now)
	return b
}

func (b *books) addFlight(r *state.Record, reading *budget.Budget, tick uint64) {
	w, limit := &r.Work, reading.RunLimit()
	var elapsed time.Duration
	if w.Attempt.Phase == run.Running {
		elapsed = w.Attempt.Span(reading.At, limit).Length()
	}
	b.ownTotal += elapsed
	if !w.Attempt.Spending(reading.At, limit) {
		return
	}
	outstanding := reading.Within(cost.Outstanding(w.Grant.Cost, elapsed, limit))
	if w.Grant.Guessed {
		b.guessed, b.atRisk = b.guessed+outstanding, b.atRisk+min(w.Grant.AtRisk, limit-elapsed)
	}
	if w.Grant.Tick == tick { // the service's record counts it as granted
		return
	}
	b.outstanding += outstanding
	b.running++
	if w.Attempt.Phase != run.Running {
		b.unseen++
		if w.Attempt.Accepts > 0 && reading.At.Sub(w.Grant.At) >= dispatch.MinTick {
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
	if t.BudgetRead {
		s.ReadTick = s.Ticks
		s.Ledger, others = s.Ledger.Observe(t.Watch.Last, t.books.ownTotal, t.books.own.Recent)
	}
	s.Committed = t.books.outstanding + t.unrecorded + s.Ledger.Committed(s.Watch.Last)
	s.Running, s.Unseen, s.Peers = t.books.running, t.books.unseen, t.books.peers
	s.Guessed, s.AtRisk = t.books.guessed, t.books.atRisk

	s.Memory.Observe(traffic.Tick{
		Now: now, Fleet: &t.books.fleet, Others: others,
		Queued: t.books.queued, Begun: t.books.running - t.books.unseen,
	})
	if !s.BudgetKnown() {
		return nil, nil
	}
	var starts []policy.Start
	starts, s.Memory = policy.Tick(t.With(s).Conditions(now), &t.books.fleet, line)
	return starts, nil
}
