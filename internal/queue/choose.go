package queue

import (
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/policy"
	"indexgate/internal/run"
)

// situation is the service as the policy sees it.
func (q *Queue) situation(s *service, now time.Time) policy.Situation {
	return policy.Situation{
		Now: now, Budget: s.budget(q.DailyCap), Committed: s.Committed + s.Granted, Running: s.Running + s.Started,
		Unseen: s.Unseen + s.Started, Passes: s.Passes, Loads: s.Loads, FleetMedian: s.FleetMedian, Memory: s.Memory,
	}
}

// book sets a granted run against the budget until a tick finds it in its record.
func (s *service) book(g *grant) {
	s.Granted += g.Cost
	s.Started++
	if g.Reset {
		s.Passes++
	}
}

// candidate describes the ordinary run, or the run after a reset, that the record's waiting triggers
// ask for. A reset goes by its own triggers alone, so that an urgent upload does not hurry it.
func (r *record) candidate(reset bool, now time.Time) (policy.Candidate, bool) {
	c := policy.Candidate{Indexer: r.Indexer, Priority: budget.Bulk, Reset: reset, Costs: r.Costs, Profile: r.Profile}
	var came arrivals
	for id := range laneCount {
		l := &r.Lanes[id]
		after := l.Taken
		if after == l.Issued || reset && !id.resets() {
			continue
		} else if reset {
			after = max(after, l.ResetDone)
		}
		through := r.servable(id, reset, now)
		n := r.live(id, after, through)
		if n == 0 {
			continue
		}
		among := func(n uint64) bool { return n > after && n <= through && !r.Cancelled.has(id, n) }
		came = came.join(c.Triggers, l.Waiting, n)
		c.Triggers += n
		c.Priority, c.Awaited = max(c.Priority, id.priority()), c.Awaited || among(l.Awaited)
		if among(l.Estimated) {
			c.Estimate = max(c.Estimate, l.Estimate)
		}
	}
	if c.Triggers == 0 {
		return c, false
	}
	if c.Since = came.first(); c.Since.After(now) { // stamped by a clock that was ahead
		c.Since = now
	}
	c.Waited = came.waited(c.Triggers, now)
	return c, true
}

// waited sums the waiting of n triggers until a moment.
func (a arrivals) waited(n int, until time.Time) time.Duration {
	return budget.FromSeconds(max(0, float64(until.UnixMilli()-a.Mean)/1000) * float64(n))
}

// sample describes the record's run in flight, which has ended.
func (r *record) sample(step run.Step, large bool) policy.Sample {
	s := policy.Sample{Entry: step.Entry, Cause: step.Cause, Large: large}
	var came arrivals
	for id := range laneCount {
		n := r.inFlightIn(id)
		came, s.Triggers = came.join(s.Triggers, r.Lanes[id].InFlight, n), s.Triggers+n
		if id.priority() != budget.Bulk { // bulk asks to wait, so its waiting earns nothing
			s.Waited += r.Lanes[id].InFlight.waited(n, r.Work.Grant.At)
		}
	}
	s.Since = came.first()
	return s
}

// books is what a tick adds up from the records.
type books struct {
	totals totals
	// outstanding is what the runs granted before this tick are still expected to use, and running counts them.
	outstanding time.Duration
	running     int
	// unseen counts those that have not been seen to begin, and queued those of them accepted over a tick ago.
	unseen, queued int
	passes, loads  int           // as in the service's record
	longest        time.Duration // of the runs that ended lately
	own            budget.OwnRuns
	total          time.Duration
	fleetMedian    time.Duration
	fleet          policy.Fleet
}

// audit adds up the records as of the last reading.
func (t *tick) audit() books {
	var b books
	reading, now := t.svc.Watch.Last, t.now()
	usual := make([]time.Duration, 0, len(t.looks))
	for i := range t.looks {
		r := t.looks[i].record
		b.totals.add(&r.Totals, 1)
		b.fleet.Add(r.Profile, now)
		if r.Costs.Usual > 0 {
			usual = append(usual, r.Costs.Usual)
		}
		if reading.At.Sub(r.LastRun.End) < budget.MaxLag {
			length := r.LastRun.End.Sub(r.LastRun.Start)
			b.own.Recent, b.longest = b.own.Recent+length, max(b.longest, length)
		}
		if r.Work.Attempt.InFlight() {
			b.addFlight(r, &reading, t.svc.Tick)
		}
	}
	b.total += b.totals.Runtime
	b.fleetMedian = run.Median(usual)
	return b
}

func (b *books) addFlight(r *record, reading *budget.Budget, tick uint64) {
	w := &r.Work
	elapsed := w.Attempt.Span(reading.At, reading.RunLimit()).Length()
	b.total += elapsed
	b.own.Recent += elapsed
	if w.Attempt.Doubted() { // it has ended, and only its verdict waits
		b.longest = max(b.longest, elapsed)
		return
	}
	if w.Grant.Reset {
		b.passes++
	}
	if r.Costs.Unfinished {
		b.loads++
	}
	if w.Grant.Tick >= tick { // the service's record counts it as granted
		return
	}
	b.outstanding += reading.Within(run.Outstanding(w.Grant.Cost, elapsed, reading.RunLimit()))
	b.running++
	if w.Attempt.Phase != run.Running {
		b.unseen++
		if w.Attempt.Accepts > 0 && reading.At.Sub(w.Grant.At) >= tickLength {
			b.queued++
		}
	}
}

// choose brings the service's record up to date with the books, and lets the policy choose.
func (t *tick) choose(s *service, now time.Time, line []policy.Candidate) ([]policy.Start, error) {
	if s.Lease.Holder != t.holder {
		return nil, errLeaseLost
	}
	var others time.Duration
	if t.read {
		s.ReadTick = s.Tick
		s.Ledger, others = s.Ledger.Observe(t.svc.Watch.Last, t.books.total, t.books.own.Recent)
	}
	s.Committed = t.books.outstanding + t.unseen + s.Ledger.Committed(s.Watch.Last)
	s.Running, s.Unseen, s.FleetMedian = t.books.running, t.books.unseen, t.books.fleetMedian
	s.Passes, s.Loads = t.books.passes, t.books.loads

	news := t.books.totals
	news.add(&s.Totals, -1)
	s.Totals = t.books.totals
	s.Memory = s.Memory.Observe(policy.Activity{
		Now: now, Triggers: max(0, news.Triggers), Longest: t.books.longest, Others: others,
		Queued: t.books.queued, Begun: t.books.running - t.books.unseen,
	})
	if !s.known() {
		return nil, nil
	}
	situation := t.situation(s, now)
	situation.Fleet = t.books.fleet
	var starts []policy.Start
	starts, s.Memory = policy.Tick(situation, line)
	return starts, nil
}
