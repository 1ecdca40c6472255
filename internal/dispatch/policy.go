package dispatch

import (
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/gate"
	"indexgate/internal/policy"
	"indexgate/internal/state"
)

// This file and books.go are all that the dispatcher knows of the policy's inside.

// situation is the service as the policy sees it.
func (d *Dispatcher) situation(s *state.Service, now time.Time) policy.Situation {
	return policy.Situation{
		Now: now, Budget: s.Budget(d.DailyCap), Committed: s.Committed + s.Granted, Running: s.Running + s.Started,
		Unseen: s.Unseen + s.Started, Passes: s.Passes, Loads: s.Loads, Peers: s.Peers, Memory: s.Memory,
	}
}

// candidate describes the ordinary run, or the run after a reset, that the record's waiting triggers ask for.
func candidate(v View, r *state.Record, reset bool, now time.Time) (policy.Candidate, bool) {
	asking := r.Triggers.Asking(reset, now)
	c := policy.Candidate{Indexer: r.Indexer, Priority: budget.Bulk, Reset: reset, Costs: r.Costs, Profile: r.Profile}
	if asking.Count == 0 {
		return c, false
	}
	c.Triggers, c.Priority, c.Awaited, c.Estimate = asking.Count, asking.Priority, asking.Awaited, asking.Estimate
	if reset {
		c.Estimate = resetEstimate(v, r, asking, now)
	}
	c.Weight, c.Polled, c.Every = v.Rules.For(r.Indexer).Weight, asking.CatchUps == asking.Count, r.Timer.Every
	if c.Since, c.Waited = asking.Since(), asking.Waited(now); c.Since.After(now) { // stamped by a clock that was ahead
		c.Since = now
	}
	return c, true
}

// cost is the runtime that would be set aside for a candidate's run.
func (d *Dispatcher) cost(v View, c policy.Candidate, now time.Time) time.Duration {
	return policy.Cost(d.situation(v.Service, now), c)
}

// decideArrivals is the short path's decision.
func (d *Dispatcher) decideArrivals(s *state.Service, now time.Time, line []policy.Candidate) ([]policy.Start, error) {
	return policy.Arrive(d.situation(s, now), line), nil
}

// book reserves the runtime of a run that is really about to start.
func book(s *state.Service, c policy.Candidate, start policy.Start, now time.Time) *state.Grant {
	g := state.Grant{Tick: s.Ticks, At: now, Cost: start.Cost, Reset: c.Reset}
	s.Book(g)
	return &g
}

var holds = map[policy.Hold]api.Hold{policy.ForTurn: api.HoldTurn, policy.ForBudget: api.HoldBudget, policy.ForMore: api.HoldGathering}

// policyWait gives the policy's account of a candidate. A workflow withdraws a trigger that waits for the
// budget, so that is not said while it rests on an unknown cost, or on grants that may be the trigger's own.
func (d *Dispatcher) policyWait(v View, r *state.Record, c policy.Candidate, now time.Time) Wait {
	situation := d.situation(v.Service, now)
	wait := policy.Explain(situation, c)
	if wait.Hold == policy.ForBudget {
		if v.Lease.Holder != "" {
			situation.Committed -= v.Granted
		}
		if c.Awaited && costUnknown(r, c) {
			c.Estimate = time.Second
		}
		if hopeful := policy.Explain(situation, c); hopeful.Hold != policy.ForBudget {
			wait = hopeful
		}
	}
	return Wait{Hold: holds[wait.Hold], Why: wait.Why, ExpectedAt: wait.ExpectedAt}
}

// nextLookAt is when a candidate that has not started should be offered to the policy again, or zero
// if the next tick will do.
func (d *Dispatcher) nextLookAt(v View, r *state.Record, c policy.Candidate, now time.Time) time.Time {
	if hold, held := d.held(v, r, c, now); held {
		return hold.ExpectedAt
	}
	return time.Time{}
}

// learnRun tells the policy of the record's run in flight, which has ended.
func (p *pass) learnRun(r *state.Record, out gate.Outcome) {
	served := r.Triggers.Running()
	sample := policy.Sample{
		Entry: out.Step.Entry, Cause: out.Step.Cause, Large: r.Work.Grant.Reset || out.Attempt.Progress.Cuts > 0,
		Triggers: served.Count, Since: served.Since(),
	}
	if served.Priority != budget.Bulk { // bulk asks to wait, so its waiting earns nothing
		sample.Waited = served.Waited(r.Work.Grant.At)
	}
	r.Profile = p.Memory.Learn(r.Profile, sample)
}
