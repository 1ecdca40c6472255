package queue

import (
	"cmp"
	"strings"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/run"
	"indexgate/internal/state"
	"indexgate/internal/trigger"
	"indexgate/internal/waitlist"
)

// describe gives a trigger's public form.
func (q *Queue) describe(v waitlist.View, r *state.Record, n trigger.Number, now time.Time) (api.Trigger, error) {
	current, outcome, err := r.Triggers.State(n)
	t := api.Trigger{ID: r.ID(n), Indexer: r.Name(), State: current, Why: outcome.Why, Run: api.NewRun(outcome.Run)}
	switch current {
	case trigger.Cancelled:
		t.Why = "it was cancelled"
	case trigger.Succeeded:
		t.Why = withConcerns("a run that began after it has finished", outcome.Run)
	case trigger.Running:
		q.describeRunning(&t, v, r, now)
	case trigger.Waiting:
		t = describeWaiting(r, n, v.Explain(r, n, now))
	}
	return t, err
}

// describeWaiting describes a trigger that no run has taken on.
func describeWaiting(r *state.Record, n trigger.Number, wait waitlist.Wait) api.Trigger {
	t := api.Trigger{ID: r.ID(n), Indexer: r.Name(), EstimateSeconds: budget.Seconds(wait.Estimate)}
	setWait(&t, wait.Hold, wait.Why, wait.ExpectedAt)
	if soFar := r.Work.Run; !r.InFlight() && !r.Triggers.NeedsReset(n) {
		if t.Run = api.NewRun(soFar); soFar.Cause.LeavesWork() {
			t.Why = soFar.Cause.Describe() + "; " + t.Why
		}
	}
	return t
}

func withConcerns(why string, s run.Summary) string {
	if concerns := s.Concerns(); len(concerns) > 0 {
		return why + ", but " + strings.Join(concerns, "; ")
	}
	return why
}

// describeRunning describes a trigger that a run has taken on. It shows as waiting until the service has accepted that run.
func (q *Queue) describeRunning(t *api.Trigger, v waitlist.View, r *state.Record, now time.Time) {
	w, nextTick := &r.Work, v.TickAt.Add(q.dispatcher.TickEvery)
	if nextTick.Before(now) {
		nextTick = now
	}
	t.Run, t.EstimateSeconds = api.NewRun(w.Run), budget.Seconds(w.Grant.Cost)
	switch {
	case w.Attempt.Launched():
		t.Why = whyRunning(v, r, now)
		t.Run = cmp.Or(t.Run, &api.Run{StartedAt: w.Attempt.Began})
		t.Run.EndedAt, t.Run.Cause = time.Time{}, ""
	case w.Hold != "":
		setWait(t, w.Hold, w.Why, nextTick)
	case w.Attempt.Phase == run.Conflict:
		setWait(t, api.HoldBusy, "the service says that another run is in progress", nextTick)
	default:
		setWait(t, api.HoldTurn, "its run is being asked for", nextTick)
	}
}

func whyRunning(v waitlist.View, r *state.Record, now time.Time) string {
	switch a := &r.Work.Attempt; {
	case v.ReadError != "":
		return "its run has started, but the service cannot be read, so it may have ended: " + v.ReadError
	case r.Work.Hold == api.HoldService:
		return "its run has started, but its status cannot be read, so it may have ended: " + r.Work.Why
	case a.Doubted():
		return run.WhyDoubted
	case a.Phase == run.Accepted && a.Polls > 0:
		return "the service has accepted its run, which does not show yet"
	case !a.Spending(now, v.Watch.Last.RunLimit()):
		return "its run still shows as in progress after the time limit, so it may have hung"
	}
	return "its run is in progress"
}

func setWait(t *api.Trigger, hold api.Hold, why string, expected time.Time) {
	t.State, t.Hold, t.Why, t.ExpectedAt = api.Waiting, hold, why, wholeSecond(expected)
}

// wholeSecond gives a time for a reply, which is null for the zero time.
func wholeSecond(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Round(time.Second))
}
