package queue

import (
	"fmt"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/policy"
	"indexgate/internal/run"
)

// describe gives a trigger's public form. Why it waits is worked out here, when someone asks, so
// that a tick need not write to every record that waits.
func (q *Queue) describe(svc *service, r *record, s sequence, now time.Time) (api.Trigger, error) {
	state, ended, err := r.stateOf(s)
	t := api.Trigger{ID: triggerID{r.Indexer, r.Epoch, s}.String(), Indexer: r.Indexer, State: state}
	switch state {
	case api.Cancelled:
		t.Why = "it was cancelled"
	case api.Failed:
		t.Why, t.Run = ended.Why, api.NewRun(ended.Run)
	case api.Succeeded:
		t.Why, t.Run = "a run that began after it has finished", api.NewRun(ended.Run)
		if ended.Run.Failed > 0 {
			t.Why += fmt.Sprintf(", but %d of its documents failed", ended.Run.Failed)
		}
	case api.Running:
		r.describeInFlight(&t, now)
	case api.Waiting:
		q.describeWait(&t, svc, r, s, now)
	}
	// Whatever it waits for, it is a tick that starts it.
	if next := svc.TickAt.Add(q.TickEvery); t.ExpectedAt != nil && t.ExpectedAt.Before(next) {
		setWait(&t, t.Hold, t.Why, next)
	}
	return t, err
}

func (r *record) describeInFlight(t *api.Trigger, now time.Time) {
	w := r.Work
	t.Run, t.EstimateSeconds = api.NewRun(w.Run), budget.Seconds(w.Grant.Cost)
	switch {
	case w.Attempt.Launched():
		if t.Why = "its run is in progress"; w.Attempt.Phase == run.Accepted && w.Attempt.Looks > 0 {
			t.Why = "the service has accepted its run, which does not show yet"
		} else if w.Attempt.Doubted() {
			t.Why = run.WhyDoubted
		}
		if t.Run == nil {
			t.Run = &api.Run{StartedAt: w.Attempt.Began}
		}
		t.Run.EndedAt, t.Run.Cause = time.Time{}, ""
	case w.Hold != "":
		setWait(t, w.Hold, w.Why, now.Add(tickLength))
	case w.Attempt.Phase == run.Conflict:
		setWait(t, api.HoldBusy, "the service says that another run is in progress", now.Add(tickLength))
	default:
		setWait(t, api.HoldTurn, "its run is being asked for", now)
	}
}

func setWait(t *api.Trigger, hold api.Hold, why string, expected time.Time) {
	t.State, t.Hold, t.Why, t.ExpectedAt = api.Waiting, hold, why, new(expected.UTC().Round(time.Second))
}

func (q *Queue) describeWait(t *api.Trigger, svc *service, r *record, s sequence, now time.Time) {
	w, next := r.Work, now.Add(tickLength)
	reset := s.lane().resets() && s.number() > r.Lanes[s.lane()].ResetDone
	situation := q.situation(svc, now)
	c, _ := r.candidate(reset, now)
	t.EstimateSeconds = budget.Seconds(policy.Cost(situation, c))
	switch {
	case svc.Paused:
		t.Hold, t.Why = api.HoldPaused, "the queue is paused, and it starts after that is resumed"
	case s.number() > r.servable(s.lane(), true, now):
		setWait(t, api.HoldUpload, "the file may still be being written", r.Uploads.AllAt)
	case svc.Watch.Last.Exhausted:
		explain(t, svc, r, c, situation)
		if t.Why = "the daily quota is spent, so it waits for the refill"; !now.Before(svc.Watch.Last.End) {
			t.Why = "the daily quota is spent, and the service has not confirmed the refill yet"
		}
	case w.Attempt.InFlight():
		setWait(t, api.HoldBusy, "a run that began before it is in progress", now.Add(run.Outstanding(w.Grant.Cost, now.Sub(w.Grant.At), budget.SharedRunLimit)))
	case w.NextLook > svc.Tick:
		setWait(t, w.Hold, w.Why, now.Add(time.Duration(w.NextLook-svc.Tick)*q.TickEvery))
	case svc.Trouble != "":
		setWait(t, api.HoldService, "the budget cannot be read: "+svc.Trouble, next)
	case !svc.known():
		setWait(t, api.HoldService, "the budget has not been read yet", next)
	default:
		explain(t, svc, r, c, situation)
	}
	if t.Run = api.NewRun(w.Run); w.Attempt.InFlight() || reset {
		t.Run = nil
	} else if ended := unfinished[w.Run.Cause]; ended != "" {
		t.Why = ended + "; " + t.Why
	}
}

var unfinished = map[run.Cause]string{
	run.HitTimeLimit: "its run reached the time limit and is to be continued",
	run.QuotaRefused: "the quota refused its run",
	run.QuotaStopped: "the quota stopped its run",
	run.InDoubt:      "its run shows success, but the quota may have stopped it",
}

var holds = map[policy.Hold]api.Hold{policy.ForTurn: api.HoldTurn, policy.ForBudget: api.HoldBudget, policy.ForMore: api.HoldGathering}

// explain gives the policy's account. A workflow withdraws a trigger that waits for the budget, so
// that is not said while it rests on a guessed cost, or on grants that may be the trigger's own.
func explain(t *api.Trigger, svc *service, r *record, c policy.Candidate, situation policy.Situation) {
	wait := policy.Explain(situation, c)
	if wait.Hold == policy.ForBudget {
		if svc.Lease.Holder != "" {
			situation.Committed -= svc.Granted
		}
		if c.Awaited && !r.Inspected && c.Estimate == 0 {
			c.Estimate = time.Second
		}
		if hopeful := policy.Explain(situation, c); hopeful.Hold != policy.ForBudget {
			wait = hopeful
		}
	}
	setWait(t, holds[wait.Hold], wait.Why, wait.ExpectedAt)
}
