package queue

import (
	"fmt"
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/gate"
	"indexgate/internal/policy"
	"indexgate/internal/run"
	"indexgate/internal/text"
)

const (
	// tickLength is the least that a tick stands for, where polls and back-off are counted in ticks.
	tickLength = time.Minute
	// maxRetries is how often a run that failed in passing is tried again: after 2, 4 and 8 ticks.
	maxRetries = 3
)

// setAttempt stores the attempt's new state. A mere look is no new turn, so that it cannot keep the
// sender of a POST from recording the reply.
func (r *record) setAttempt(a run.Attempt) {
	old := r.Work.Attempt
	if old.Reset && !a.Reset {
		for id := urgentResetLane; id.resets(); id++ {
			r.Lanes[id].ResetDone = max(r.Lanes[id].ResetDone, r.Lanes[id].Taken)
		}
		r.Costs.PassDue, r.Failure.Reset = true, false
	}
	if a.Phase != old.Phase || a.Sent != old.Sent || !a.SentAt.Equal(old.SentAt) {
		r.Turn++
	}
	r.Work.Attempt = a
}

// learn takes in what a status shows of the indexer.
func (r *record) learn(s run.Status) {
	window := s.At.Truncate(budget.Window)
	r.Inspected, r.Gone, r.Costs, r.Used = true, false, r.Costs.Learn(s.Entries), windowUse{window, s.Used(window)}
}

func (r *record) hold(hold api.Hold, why string, tick uint64, ticks int) {
	r.Work.Hold, r.Work.Why, r.Work.NextLook = hold, text.Clip(why, maxWhy), tick+uint64(ticks)
}

// conclude records where a turn left the attempt. The record was read as seen before the turn began.
func (d *dispatch) conclude(r *record, out gate.Outcome, seen *record, now time.Time) {
	step, attempt, tick := out.Step, out.Attempt, d.svc.Tick
	r.setAttempt(attempt)
	if attempt.Phase != run.Starting && attempt.Phase != run.Resetting { // a look does not mend a POST that failed
		r.Work.Errors = 0
		r.hold("", "", 0, 0)
	}
	if step.Entry.Status != "" {
		r.account(step, attempt.Progress, &d.svc.Memory)
	}
	switch {
	case attempt.InFlight():
		r.Work.NextLook = tick + uint64(d.pollTicks(attempt, r.Work.Grant.Cost))
	case step.Action == run.Wait:
		r.Work.Attempt.Mark = run.Mark{}
		r.hold(api.HoldBusy, "a run that began before it is in progress", tick, d.pollTicks(attempt, r.Costs.Usual))
		r.release()
	case step.Action != run.Done:
		r.release()
	case out.Gone:
		r.Gone = true
		r.Turn++
		if began := seen.Work.Attempt.Began; !began.IsZero() { // its run is still charged, though no history shows it
			r.LastRun = lastRun{began, began.Add(min(now.Sub(began), budget.SharedRunLimit))}
		}
		through := seen.issued()
		for id, taken := range r.taken() {
			through[id] = max(through[id], taken)
		}
		r.settle(through, outcome{Why: step.Why, Run: r.Work.Run}, now)
	case step.Transient && r.Work.Failures < maxRetries:
		r.Work.Failures++
		r.hold(api.HoldBackoff, fmt.Sprintf("try %d of %d failed: %s", r.Work.Failures, maxRetries+1, step.Why), tick, 1<<r.Work.Failures)
		r.release()
	default:
		r.settle(r.taken(), outcome{Why: text.Clip(step.Why, maxWhy), Run: r.Work.Run}, now)
	}
}

// account books a run that has ended.
func (r *record) account(step run.Step, progress run.Progress, memory *policy.Memory) {
	r.Work.Run = r.Work.Run.Add(step)
	r.LastRun = lastRun{step.Entry.Start, step.Entry.Start.Add(step.Entry.Length())}
	r.Totals.count(step)
	r.Profile = memory.Learn(r.Profile, r.sample(step, r.Work.Grant.Reset || progress.Cuts > 0))
}

// pollTicks is run.Pause in ticks, which begins where the doubling has reached a tick's length.
func (q *Queue) pollTicks(a run.Attempt, estimate time.Duration) int {
	const looksToATick = 5
	if a.Doubted() { // the figure may count the run only a little before it reaches zero
		return 1
	}
	if a.InFlight() && !a.Launched() { // the next look may repeat the POST, and an earlier one may yet show
		return min(max(1, a.Sent), maxErrorTicks)
	}
	return max(1, int(run.Pause(a.Looks+looksToATick, estimate)/q.TickEvery))
}

// caughtUp reports whether swept triggers wait for something that has since happened without us: a run
// after the refill, such as the indexer's own schedule makes.
func (r *record) caughtUp(s run.Status, w budget.Watch) bool {
	return r.waitingIn(sweptLane) > 0 && !r.Work.Attempt.InFlight() && slices.ContainsFunc(s.Entries, func(e run.Entry) bool {
		return e.CatchesUp() && e.Succeeded() && !e.Start.Before(r.SweptAt) && run.Judge(e, w) == run.Finished && w.At(e.Ended(), 0) == budget.HadBudget
	})
}
