package waitlist

import (
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/cost"
	"indexgate/internal/policy"
	"indexgate/internal/run"
	"indexgate/internal/state"
)

// soonestPoll is the least time between two polls of a run whose end is awaited.
const soonestPoll = 4 * time.Second

// WakeAt is when a pass over the record could next achieve something, or zero if only a tick can tell.
func (v View) WakeAt(r *state.Record, now time.Time) time.Time {
	if r.Idle() || !r.InFlight() && !r.Due(v.Ticks, now) {
		return r.Work.IdleAt
	}
	if a := r.Work.Attempt; a.Launched() && !a.Doubted() && r.Work.Errors == 0 && v.EndIsAwaited(r, now) {
		limit := v.Watch.Last.RunLimit()
		pause := cost.Outstanding(r.Work.Grant.Cost, a.Span(now, limit).Length(), limit)
		if r.Triggers.Running().Awaited {
			pause = min(pause, soonestPoll<<min(a.Polls, 16))
		}
		if !a.Spending(now, limit) || a.Phase == run.Accepted && a.Polls > 2 { // it has hung, or stands in the service's line
			return time.Time{}
		}
		return now.Add(max(pause, soonestPoll))
	}
	at := r.Triggers.NextUploadAt(now)
	consider := func(next time.Time) {
		if next.After(now) && (at.IsZero() || next.Before(at)) {
			at = next
		}
	}
	consider(r.Work.IdleAt)
	for _, reset := range [...]bool{false, true} {
		if c, ok := v.Candidate(r, reset, now); ok {
			consider(v.nextOfferAt(r, c, now))
		}
	}
	return at
}

// EndIsAwaited reports whether someone waits on the record's run, or another run could start once it has ended.
func (v View) EndIsAwaited(r *state.Record, now time.Time) bool {
	if r.Triggers.Running().Awaited {
		return true
	}
	return slices.ContainsFunc([]bool{false, true}, func(reset bool) bool {
		c, ok := v.Candidate(r, reset, now)
		if !ok {
			return false
		}
		_, held := v.Held(r, c, now)
		return !held && v.policyWait(r, c, now).Hold == api.HoldTurn
	})
}

// nextOfferAt is when a candidate that has not started should be offered to the policy again, or zero
// if the next tick will do.
func (v View) nextOfferAt(r *state.Record, c policy.Candidate, now time.Time) time.Time {
	if hold, held := v.Held(r, c, now); held {
		return hold.ExpectedAt
	}
	conditions := v.Conditions(now)
	return conditions.GatheringUntil(&c)
}
