package waitlist

import (
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/health"
	"indexgate/internal/policy"
	"indexgate/internal/state"
	"indexgate/internal/traffic"
)

// Conditions is the service as the policy sees it.
func (v View) Conditions(now time.Time) policy.Conditions {
	return policy.Conditions{
		Now: now, Budget: v.Budget(v.Settings.DailyCap), Committed: v.Committed + v.Granted, Guessed: v.Guessed, AtRisk: v.AtRisk,
		Running: v.Running + v.Started, Unseen: v.Unseen + v.Started, Peers: v.Peers, Memory: v.Memory,
	}
}

// Member is what the policy knows of a record's indexer.
func (v View) Member(r *state.Record) traffic.Member {
	return traffic.Member{Weight: v.Rules.For(r.Indexer).Weight, Every: r.Timer.Every, Costs: &r.Costs, Profile: &r.Profile}
}

// Candidate describes the ordinary run, or the run after a reset, that the record's waiting triggers ask for.
func (v View) Candidate(r *state.Record, reset bool, now time.Time) (policy.Candidate, bool) {
	asking := r.Triggers.Asking(reset, now)
	c := policy.Candidate{Indexer: r.Indexer, Priority: budget.Bulk, Reset: reset}
	if c.Costs, c.Profile = &r.Costs, &r.Profile; asking.Count == 0 {
		return c, false
	}
	c.Triggers, c.Priority, c.Awaited, c.Estimate = asking.Count, asking.Priority, asking.Awaited, asking.Estimate
	if reset {
		c.AtLeast = r.Triggers.Asking(false, now).Estimate
	}
	c.Member, c.Polled = v.Member(r), asking.CatchUps == asking.Count
	if c.Since, c.Waited = asking.Since(), asking.Waited(now); c.Since.After(now) { // stamped by a clock that was ahead
		c.Since = now
	}
	return c, true
}

// cost is the runtime that would be set aside for a candidate's run.
func (v View) cost(c policy.Candidate, now time.Time) time.Duration {
	conditions := v.Conditions(now)
	return conditions.Cost(&c)
}

var holds = map[policy.Hold]api.Hold{policy.ForTurn: api.HoldTurn, policy.ForBudget: api.HoldBudget, policy.ForMore: api.HoldGathering}

// policyWait gives the policy's account of a candidate. A workflow withdraws a trigger that waits for the
// budget, so that is not said while it rests on an unknown cost, or on grants that may be the trigger's own.
func (v View) policyWait(r *state.Record, c policy.Candidate, now time.Time) Wait {
	conditions := v.Conditions(now)
	wait := conditions.Explain(&c)
	if wait.Hold == policy.ForBudget {
		if v.Lease.Holder != "" {
			conditions.Committed -= v.Granted
		}
		if c.Awaited && CostUnknown(r, c) {
			c.Estimate = time.Second
		}
		if hopeful := conditions.Explain(&c); hopeful.Hold != policy.ForBudget {
			wait = hopeful
		}
	}
	return Wait{Hold: holds[wait.Hold], Why: wait.Why, ExpectedAt: wait.ExpectedAt}
}

// forecast is what the policy expects of the rest of the day, with the runs that wait now. Those that a rule
// holds are left out.
func (v View) forecast(records []*state.Record, now time.Time) health.Forecast {
	var waiting []policy.Candidate
	for _, r := range records {
		if g := r.Triggers.Waiting(); g.Count > 0 {
			c, ok := v.Candidate(r, g.Reset, now)
			if hold, held := v.Held(r, c, now); ok && (!held || hold.Hold == api.HoldSettling) {
				waiting = append(waiting, c)
			}
		}
	}
	return health.Forecast(v.Conditions(now).Outlook(waiting))
}

// CostUnknown reports whether inspecting the indexer would give its candidate a better price.
func CostUnknown(r *state.Record, c policy.Candidate) bool {
	return c.Estimate == 0 && (!r.Inspected || r.Costs.PassUnknown(c.Reset) && !r.Work.Measured)
}
