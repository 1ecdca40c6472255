package waitlist

import (
	"cmp"
	"fmt"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/policy"
	"indexgate/internal/state"
	"indexgate/internal/trigger"
)

// Wait is why a trigger has not started, and when it is expected to.
type Wait struct {
	Hold       api.Hold
	Why        string    // a clause for the user
	ExpectedAt time.Time // zero if it waits for a person
	Estimate   time.Duration
	// Capped means that a rule's daily cap holds it, rather than the budget of the whole service.
	Capped bool
}

// Held says what keeps a candidate from the policy altogether: a rule, or its settle time.
func (v View) Held(r *state.Record, c policy.Candidate, now time.Time) (Wait, bool) {
	rule := v.Rules.For(r.Indexer)
	if rule.Paused {
		return Wait{Hold: api.HoldPaused, Why: fmt.Sprintf("%s pauses this indexer", rule.PausedBy)}, true
	} else if c.Priority == budget.Urgent {
		return Wait{}, false
	}
	// One run a day always starts, so that a low cap cannot block an indexer for ever.
	today := now.Truncate(budget.Window)
	if used := r.UsedToday(now); rule.DailyCap > 0 && !r.LastRun.Start.Before(today) && r.LastRun.Length() > 0 {
		if length := v.cost(c, now); used+length > rule.DailyCap {
			why := fmt.Sprintf("%s caps this indexer at %s a day; it has used %s, and its next run would take about %s",
				rule.DailyCapBy, budget.Human(rule.DailyCap), budget.Human(used), budget.Human(length))
			return Wait{Hold: api.HoldBudget, Why: why, ExpectedAt: today.Add(budget.Window), Capped: true}, true
		}
	}
	if at := r.Triggers.SettledAt(now); !at.IsZero() {
		why := "it waits for a quiet moment, so that the next run does not process its documents again"
		if rule.Settle != nil {
			why += fmt.Sprintf("; %s asks for %s", rule.SettleBy, budget.Human(*rule.Settle))
		}
		return Wait{Hold: api.HoldSettling, Why: why, ExpectedAt: at}, true
	}
	return Wait{}, false
}

// Explain says why a trigger that no run has taken on still waits. That is worked out when someone asks,
// so that a tick need not write to every record that waits.
func (v View) Explain(r *state.Record, n trigger.Number, now time.Time) Wait {
	c, _ := v.Candidate(r, r.Triggers.NeedsReset(n), now)
	wait := v.explain(r, c, n, now)
	wait.Estimate = v.cost(c, now)
	// Without an alarm it is a tick that starts it.
	byAlarm := v.Settings.Alarms && (wait.Hold == api.HoldSettling || wait.Hold == api.HoldUpload || wait.Hold == api.HoldGathering)
	if next := v.TickAt.Add(v.Settings.TickEvery); !byAlarm && !wait.ExpectedAt.IsZero() && wait.ExpectedAt.Before(next) {
		wait.ExpectedAt = next
	}
	return wait
}

func (v View) explain(r *state.Record, c policy.Candidate, n trigger.Number, now time.Time) Wait {
	w, last, nextTick := &r.Work, v.Watch.Last, now.Add(time.Minute)
	hold, held := v.Held(r, c, now)
	switch {
	case v.Paused:
		return Wait{Hold: api.HoldPaused, Why: "the queue is paused, and it starts after that is resumed"}
	case held && hold.Hold != api.HoldSettling:
		return hold
	case !r.Triggers.Due(n, now):
		return Wait{Hold: api.HoldUpload, Why: "the file may still be being written", ExpectedAt: r.Triggers.NextUploadAt(now)}
	case last.Exhausted && (v.ReadError == "" || now.Before(last.End)):
		wait := v.policyWait(r, c, now)
		if wait.Why = "the daily quota is spent, so it waits for the refill"; !now.Before(last.End) {
			wait.Why = "the daily quota is spent, and the service has not confirmed the refill yet"
		}
		return wait
	case v.ReadError != "":
		return Wait{Hold: api.HoldService, Why: "the budget cannot be read: " + v.ReadError, ExpectedAt: nextTick}
	case r.InFlight():
		return Wait{Hold: api.HoldBusy, Why: "a run that began before it is in progress", ExpectedAt: v.ExpectedEnd(r, now)}
	case !r.Due(v.Ticks, now):
		return Wait{Hold: w.Hold, Why: w.Why, ExpectedAt: cmp.Or(w.IdleAt, now.Add(time.Duration(w.NextPoll-v.Ticks)*v.Settings.TickEvery))}
	case !v.BudgetKnown():
		return Wait{Hold: api.HoldService, Why: "the budget has not been read yet", ExpectedAt: nextTick}
	}
	wait := v.policyWait(r, c, now)
	if held && (wait.Hold == api.HoldTurn || wait.ExpectedAt.Before(hold.ExpectedAt)) {
		return hold
	}
	return wait
}

// ExpectedEnd is when the record's run in flight is expected to end.
func (v View) ExpectedEnd(r *state.Record, now time.Time) time.Time {
	limit := v.Watch.Last.RunLimit()
	return now.Add(cost.Outstanding(r.Work.Grant.Cost, r.Work.Attempt.Span(now, limit).Length(), limit))
}
