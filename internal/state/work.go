package state

import (
	"cmp"
	"fmt"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/cost"
	"indexgate/internal/run"
	"indexgate/internal/text"
	"indexgate/internal/trigger"
)

const (
	// maxWhy is the length to which a reason is cut, since it may hold text from Azure.
	maxWhy = 900
	// storedErrors is how many document errors of an attempt are stored, since a write is billed by its size.
	storedErrors = 3
	// maxRetries is how often a run that failed in passing is tried again: after 2, 4 and 8 ticks.
	maxRetries = 3
	// MaxErrorTicks is the longest that an indexer is left alone after a request for it failed.
	MaxErrorTicks = 4
	// After yieldAfter errors in a row, a run that was never accepted gives its seconds and its place back,
	// once a poll has shown that it did not start all the same. After yieldUnseenAfter it does so without that poll.
	yieldAfter       = 3
	yieldUnseenAfter = 15
	// giveUpAfter errors in a row take about a day, at a tick a minute.
	giveUpAfter = 24 * 60 / MaxErrorTicks
)

// Moment is when a change is made, in the dispatcher's two measures of time.
type Moment struct {
	Now       time.Time // on the service's clock
	Tick      uint64
	TickEvery time.Duration
}

// Begin hands the triggers up to the cutoff to a run.
func (r *Record) Begin(through trigger.Cutoff, g Grant) {
	r.Triggers.Take(through, g.At)
	r.Work.Grant, r.Work.Marked = g, nil
}

// SetAttempt stores the attempt's new state. A mere poll is no new turn, so that it cannot keep the
// sender of a POST from recording the reply.
func (r *Record) SetAttempt(a run.Attempt) {
	old := r.Work.Attempt
	if old.Reset && !a.Reset {
		r.Triggers.ResetDone()
		r.Costs.PassDue = true
	}
	if a.Phase != old.Phase || a.Sent != old.Sent || !a.SentAt.Equal(old.SentAt) || !a.Mark.At.Equal(old.Mark.At) {
		r.Turn++
	}
	r.Work.Attempt = a
}

// AddRun books the run that a step has ended, if it has ended one.
func (r *Record) AddRun(step run.Step) {
	if step.Ran.Start.IsZero() && step.Entry.Status == "" {
		return
	}
	r.LastRun, r.Totals.Runtime = step.Ran, r.Totals.Runtime+step.Ran.Length()
	if step.Entry.Status != "" {
		r.Work.Run = r.Work.Run.Add(step)
		r.Work.Run.Errors = r.Work.Run.Errors[:min(len(r.Work.Run.Errors), storedErrors)]
		r.Totals.Runs.count(r.Work.Run)
		last := r.Work.Run
		last.Start, last.Processed = step.Entry.Start.Unix(), step.Entry.Processed
		r.Recent = r.Recent.With(last)
	}
}

// Conclude records where a step left the attempt, whose run AddRun has booked. Seen is the record as it
// was before the indexer's status was read, so all its triggers are older than that status. It returns
// how many triggers failed.
func (r *Record) Conclude(attempt run.Attempt, step run.Step, seen *Record, at Moment) (failed int) {
	r.SetAttempt(attempt)
	if attempt.Phase != run.Starting && attempt.Phase != run.Resetting { // a poll does not fix a POST that failed
		r.Work.Errors, r.Work.ErrorsSince = 0, time.Time{}
		r.hold("", "", 0)
	}
	switch {
	case attempt.InFlight():
		r.Work.NextPoll, r.Work.IdleAt = at.nextPoll(attempt, r.Work.Grant.Cost), step.IdleAt
	case step.Action == run.Wait:
		r.hold(api.HoldBusy, "a run that began before it is in progress", at.nextPoll(attempt, cmp.Or(r.Costs.Usual, cost.DefaultEstimate)))
		r.Work.IdleAt = step.IdleAt
		if r.Work.Marked == nil {
			r.Work.Marked = seen.Triggers.Servable(false, at.Now)
		}
		if r.Triggers.Asking(false, at.Now).Count == 0 { // someone else's run cannot serve a reset
			r.Work.Attempt.Mark, r.Work.Marked = run.Mark{}, nil
		}
		r.release()
	case step.Action != run.Done:
		r.release()
	case step.Transient && r.Work.Failures < maxRetries:
		r.Work.Failures++
		r.hold(api.HoldBackoff, fmt.Sprintf("try %d of %d failed: %s", r.Work.Failures, maxRetries+1, step.Why), at.Tick+1<<r.Work.Failures)
		r.release()
	default:
		// A failure dates from the end of its run, so that any run which begins after that can clear it.
		return r.end(nil, step.Why, cmp.Or(step.Ran.End, at.Now))
	}
	return 0
}

// FailAll fails the triggers up to the cutoff, because the indexer is deleted or disabled.
func (r *Record) FailAll(through trigger.Cutoff, why string, now time.Time) (failed int) {
	r.Gone = true
	r.Turn++
	return r.end(through, why, now)
}

// Yields reports whether a run that is about to be asked for again should wait its turn anew instead.
func (w *Work) Yields() bool {
	return w.Errors >= yieldAfter && w.Attempt.Phase == run.Starting && w.Attempt.Accepts == 0
}

// BackOff records a request for the indexer that failed, and returns how many triggers fail with it. Only
// errors that count add up. A tick's do, and it makes no such request while the budget cannot be read,
// so an outage of the service never fails a trigger.
func (r *Record) BackOff(a run.Attempt, why string, retryAfter time.Duration, counts bool, at Moment) (failed int) {
	w := &r.Work
	ticks := max(min(uint64(1)<<min(w.Errors, MaxErrorTicks), MaxErrorTicks), uint64((min(retryAfter, time.Hour)+at.TickEvery-1)/at.TickEvery))
	if counts || w.Errors == 0 {
		w.Errors, w.ErrorsSince = w.Errors+1, cmp.Or(w.ErrorsSince, at.Now)
	}
	// A reset keeps its intent, since only that can tell from the history whether it took effect.
	if w.Errors >= giveUpAfter || w.Errors >= yieldUnseenAfter && a.Phase == run.Starting && a.Accepts == 0 {
		a = a.Again()
	}
	if r.SetAttempt(a); w.Errors >= giveUpAfter {
		return r.end(r.Triggers.All(), fmt.Sprintf("%d requests in a row for the indexer failed: %s", w.Errors, why), at.Now)
	}
	r.hold(api.HoldService, why, at.Tick+ticks)
	if !a.InFlight() {
		r.release()
	}
	return 0
}

func (r *Record) hold(hold api.Hold, why string, until uint64) {
	r.Work.Hold, r.Work.Why, r.Work.NextPoll, r.Work.IdleAt = hold, text.Clip(why, maxWhy), until, time.Time{}
}

// release puts the triggers of a run that did not finish back in line.
func (r *Record) release() {
	r.Triggers.Release()
	r.Work.Grant, r.Work.Attempt.Reset = Grant{}, false
	if r.Work.Attempt.Mark.At.IsZero() {
		r.Work.Marked = nil
	}
	r.StopIfIdle()
}

// end ends the running triggers and those up to the cutoff. They fail if there is a why.
func (r *Record) end(also trigger.Cutoff, why string, at time.Time) (failed int) {
	ended := r.Triggers.End(also, trigger.Outcome{Why: text.Clip(why, maxWhy), Run: r.Work.Run}, at)
	r.Work, r.Recheck = Work{}, Recheck{}
	if why == "" || ended == 0 {
		return 0
	}
	r.Totals.FailedTriggers += ended
	r.Totals.Failures++
	return ended
}

// nextPoll is run.PollInterval in ticks. It begins where the doubling has reached a minute.
func (m Moment) nextPoll(a run.Attempt, estimate time.Duration) uint64 {
	const pollsToAMinute = 5
	ticks := int(run.PollInterval(a.Polls+pollsToAMinute, estimate) / m.TickEvery)
	switch {
	case a.Doubted(): // the figure may count the run only a little before it reaches zero
		ticks = 1
	case a.InFlight() && !a.Launched(): // the next poll may repeat the POST, and an earlier one may yet show
		ticks = min(a.Sent, MaxErrorTicks)
	}
	return m.Tick + uint64(max(1, ticks))
}
