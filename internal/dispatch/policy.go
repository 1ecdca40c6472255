package dispatch

import (
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/gate"
	"indexgate/internal/health"
	"indexgate/internal/policy"
	"indexgate/internal/state"
)

// This file and books.go are all that the dispatcher knows of the policy's inside.

// conditions is the service as the policy sees it.
func (d *Dispatcher) conditions(s *state.Service, now time.Time) policy.Conditions {
	return policy.Conditions{
		Now: now, Budget: s.Budget(d.DailyCap), Committed: s.Committed + s.Granted, AtRisk: s.AtRisk,
		Running: s.Running + s.Started, Unseen: s.Unseen + s.Started, Peers: s.Peers, Memory: s.Memory,
	}
}

// member is what the policy knows of a record's indexer.
func member(v View, r *state.Record) policy.Member {
	return policy.Member{Weight: v.Rules.For(r.Indexer).Weight, Every: r.Timer.Every, Costs: &r.Costs, Profile: &r.Profile}
}

// candidate describes the ordinary run, or the run after a reset, that the record's waiting triggers ask for.
func candidate(v View, r *state.Record, reset bool, now time.Time) (policy.Candidate, bool) {
	asking := r.Triggers.Asking(reset, now)
	c := policy.Candidate{Indexer: r.Indexer, Priority: budget.Bulk, Reset: reset}
	if c.Costs, c.Profile = &r.Costs, &r.Profile; asking.Count == 0 {
		return c, false
	}
	c.Triggers, c.Priority, c.Awaited, c.Estimate = asking.Count, asking.Priority, asking.Awaited, asking.Estimate
	if reset {
		c.Estimate = resetEstimate(v, r, asking, now)
	}
	c.Member, c.Polled = member(v, r), asking.CatchUps == asking.Count
	if c.Since, c.Waited = asking.Since(), asking.Waited(now); c.Since.After(now) { // stamped by a clock that was ahead
		c.Since = now
	}
	return c, true
}

// cost is the runtime that would be set aside for a candidate's run.
func (d *Dispatcher) cost(v View, c policy.Candidate, now time.Time) time.Duration {
	conditions := d.conditions(v.Service, now)
	return conditions.Cost(&c)
}

// decideArrivals is the short path's decision.
func (d *Dispatcher) decideArrivals(s *state.Service, now time.Time, line []policy.Candidate) ([]policy.Start, error) {
	return policy.Arrive(d.conditions(s, now), line), nil
}

// book reserves the runtime of a run that is really about to start.
func book(s *state.Service, c policy.Candidate, start policy.Start, now time.Time) *state.Grant {
	g := state.Grant{Tick: s.Ticks, At: now, Cost: start.Cost, AtRisk: start.AtRisk, Reset: c.Reset}
	s.Book(g)
	s.Memory = s.Memory.Granted(start, s.Watch.Last.End)
	return &g
}

var holds = map[policy.Hold]api.Hold{policy.ForTurn: api.HoldTurn, policy.ForBudget: api.HoldBudget, policy.ForMore: api.HoldGathering}

// policyWait gives the policy's account of a candidate. A workflow withdraws a trigger that waits for the
// budget, so that is not said while it rests on an unknown cost, or on grants that may be the trigger's own.
func (d *Dispatcher) policyWait(v View, r *state.Record, c policy.Candidate, now time.Time) Wait {
	conditions := d.conditions(v.Service, now)
	wait := conditions.Explain(&c)
	if wait.Hold == policy.ForBudget {
		if v.Lease.Holder != "" {
			conditions.Committed -= v.Granted
		}
		if c.Awaited && costUnknown(r, c) {
			c.Estimate = time.Second
		}
		if hopeful := conditions.Explain(&c); hopeful.Hold != policy.ForBudget {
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
	conditions := d.conditions(v.Service, now)
	return conditions.GatheringUntil(&c)
}

// forecast is what the policy expects of the rest of the day, with the runs that wait now. Those that a rule
// holds are left out.
func (d *Dispatcher) forecast(v View, records []*state.Record, now time.Time) health.Forecast {
	var waiting []policy.Candidate
	for _, r := range records {
		if g := r.Triggers.Waiting(); g.Count > 0 {
			c, ok := candidate(v, r, g.Reset, now)
			if hold, held := d.held(v, r, c, now); ok && (!held || hold.Hold == api.HoldSettling) {
				waiting = append(waiting, c)
			}
		}
	}
	return health.Forecast(d.conditions(v.Service, now).Outlook(waiting))
}

// learnRun tells the policy of the record's run in flight, which has ended.
func (p *pass) learnRun(r *state.Record, out gate.Outcome) {
	served := r.Triggers.Running()
	sample := policy.Sample{
		Entry: out.Step.Entry, Cause: out.Step.Cause, Large: r.Work.Grant.Reset || out.Attempt.Progress.Cuts > 0,
		Estimate: r.Work.Grant.Cost, Triggers: served.Count, Since: served.Since(),
	}
	if served.Priority != budget.Bulk { // bulk asks to wait, so its waiting earns nothing
		sample.Waited = served.Waited(r.Work.Grant.At)
	}
	conditions := p.conditions(p.Service, out.Step.Entry.Start)
	r.Costs, r.Profile = conditions.Learn(r.Costs, r.Profile, sample)
}
