package run

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"indexgate/internal/budget"
)

const (
	// A POST that got no reply is sent again if it shows no effect after this long, or after this many status reads.
	unansweredTimeout  = 10 * time.Second
	maxUnansweredPolls = 20
	// An accepted run usually shows within seconds, but can take minutes. After acceptedTimeout it is requested
	// again, up to maxAccepts times in all.
	acceptedTimeout = 10 * time.Minute
	maxAccepts      = 3
	// The service queues accepted runs when it is busy. Its backlog is assumed to last for backlogTimeout after it
	// was last seen. A run can wait in it for maxBacklogWait, behind others that last until the time limit.
	backlogTimeout = 15 * time.Minute
	maxBacklogWait = budget.SharedRunLimit + time.Hour
	// After 409 replies for this long, the budget is checked again before another POST.
	conflictTimeout = 15 * time.Minute
	// maxEarlyRuns bounds how often an accepted run is skipped because it seems to have started too early. If the
	// service's clocks disagree, that costs a few extra runs and not an endless series.
	maxEarlyRuns = 4
	// A status that contradicts the earlier ones is ignored this many times in a row before it is believed.
	maxContradictions = 2
)

// Next returns the attempt's new state and what its holder must do next. All starting, recognising and judging of
// runs goes through it.
func (a Attempt) Next(v View) (Attempt, Step) {
	if a.Mark.At.IsZero() {
		return a.begin(v)
	}
	a.Polls++
	if v.Status.At.Before(a.Mark.At.Add(-rounding)) {
		a.Mark.At, a.Mark.Undated, a.SentAt = v.Status.At, true, v.Status.At
	}
	if !a.contradictedBy(v.Status) {
		a.Contradictions = 0
	} else if a.Contradictions < maxContradictions && a.InFlight() {
		a.Contradictions++
		return a, Step{Action: Wait}
	}

	newer := a.Mark.newer(v.Status.Entries)
	switch a.Phase {
	case Resetting:
		return a.confirmReset(v, newer)
	case WasReset:
		v.Allowed = !v.Watch.Lockout.Open()
		return a.Again().begin(v)
	}
	for i, e := range slices.Backward(newer) {
		if a.isServedBy(e) {
			return a.follow(v, e, v.Status.Entries[i+1:])
		}
	}
	if a.Phase == Ready {
		return a.begin(v)
	}
	return a.awaitRun(v, newer)
}

// contradictedBy reports whether a status lacks entries that were seen before, or its time has jumped past every time
// limit. One wrong reply must not cause a second reset, or fail a run.
func (a Attempt) contradictedBy(s Status) bool {
	newest := a.Mark.Start
	if a.Began.After(newest) {
		newest = a.Began
	}
	lostEntries := !newest.IsZero() && (len(s.Entries) == 0 || s.Entries[0].Start.Before(newest))
	mayHideReset := a.Phase == Resetting && len(s.Entries) == 0
	return lostEntries || mayHideReset || s.At.Sub(a.Mark.At) >= hungAfter
}

// ServedBy reports whether the status shows a run that makes a POST unnecessary.
func (a Attempt) ServedBy(s Status) bool {
	return !a.Mark.At.IsZero() && slices.ContainsFunc(a.Mark.newer(s.Entries), a.isServedBy)
}

// begin asks for the first POST once the indexer is idle. While it is busy, begin still marks the history, so that
// the next run serves the attempt even if someone else starts it, as a frequent schedule always will.
func (a Attempt) begin(v View) (Attempt, Step) {
	if _, busy := v.Status.InFlight(); busy {
		if a.Mark.At.IsZero() {
			if a.Polls++; !a.Reset {
				a.Mark = markOf(v.Status)
			}
		}
		return a, Step{Action: Wait, IdleAt: v.Status.idleAt()}
	}
	if !v.Allowed {
		return a, Step{Action: AskPermission}
	}
	a = a.Again()
	a.Mark = markOf(v.Status)
	if a.Reset {
		return a.send(v, Resetting, SendReset)
	}
	return a.send(v, Starting, SendRun)
}

func (a Attempt) send(v View, intent Phase, post Action) (Attempt, Step) {
	a.Phase, a.SentAt, a.Polls, a.Contradictions = intent, v.Status.At, 0, 0
	a.Began, a.Lag, a.Ended = time.Time{}, "", time.Time{}
	if post == SendRun {
		a.Sent++
	}
	return a, Step{Action: post}
}

// confirmReset settles a reset that got no answer. It is sent again only if the history shows none.
func (a Attempt) confirmReset(v View, newer []Entry) (Attempt, Step) {
	_, busy := v.Status.InFlight()
	switch {
	case slices.ContainsFunc(newer, func(e Entry) bool { return e.IsFullReset() && !a.missedByMark(e) }):
		return a.Replied(ReplyAccepted).Next(v)
	case busy:
		return a, Step{Action: Wait, IdleAt: v.Status.idleAt()}
	case !a.overdue(v):
		return a, Step{Action: Wait}
	case v.Watch.Lockout.Open():
		return a.Again(), Step{Action: AskPermission}
	}
	return a.send(v, Resetting, SendReset)
}

// missedByMark reports whether an entry is old, and only seems new because the marked history was empty.
func (a Attempt) missedByMark(e Entry) bool {
	return a.Mark.Ties == 0 && a.Mark.predates(e, maxStopDelay)
}

// isServedBy reports whether an entry that is newer than the mark serves the attempt.
func (a Attempt) isServedBy(e Entry) bool {
	var tolerance time.Duration
	if a.Contested { // The mark's time is rounded down, and a run that began in that second is someone else's.
		tolerance = -time.Second
	}
	// The service accepts no run while another is in progress. So if it accepted ours, a run in progress that seems
	// days old has a start time from a wrong clock.
	misdated := e.Running() && a.Mark.predates(e, hungAfter) || a.Phase == Running && e.Start.Equal(a.Began)
	clocksDisagree := a.Accepts > 0 && (misdated || a.Progress.SkippedRuns >= maxEarlyRuns)
	return e.CatchesUp() && (!a.Mark.predates(e, tolerance) || clocksDisagree)
}

// awaitRun decides what to do when a run has been requested and the status does not show it.
func (a Attempt) awaitRun(v View, newer []Entry) (Attempt, Step) {
	latest, busy := v.Status.InFlight()
	if a.Phase == Conflict {
		a.Progress.ConflictSince = cmp.Or(a.Progress.ConflictSince, a.SentAt)
	}
	switch {
	case busy:
		return a, Step{Action: Wait}
	case len(newer) > 0 && a.missedByMark(newer[0]):
		a.Mark = a.Mark.movedPast(v.Status)
		return a, Step{Action: Wait}
	case slices.ContainsFunc(newer, Entry.IsRun):
		return a.skipOtherRun(v)
	case !a.overdue(v):
		return a, Step{Action: Wait}
	case a.Accepts >= maxAccepts:
		return a.Again(), Failure(fmt.Sprintf("the service accepted the run %d times, but it never appeared in the indexer's status", a.Accepts), false)
	case a.Phase == Conflict && a.Sent > 1 && latest.Running():
		return a.Again(), hungFailure(latest.Start)
	case a.Phase == Conflict && v.Status.At.Sub(a.Progress.ConflictSince) >= hungAfter:
		return a.Again(), hungFailure(a.Progress.ConflictSince)
	case v.Watch.Lockout.Open(), a.Phase == Conflict && v.Status.At.Sub(a.Mark.At) >= conflictTimeout:
		return a.Again(), Step{Action: AskPermission}
	}
	return a.send(v, Starting, SendRun)
}

func hungFailure(since time.Time) Step {
	return Failure(fmt.Sprintf("a run has been in progress since %s, which is past every time limit, and no other can start; "+
		"delete the indexer and create it again, or ask Azure support to end the run", since.UTC().Format("2 Jan 15:04 UTC")), false)
}

// skipOtherRun requests a run again, after one that does not serve the attempt has ended.
func (a Attempt) skipOtherRun(v View) (Attempt, Step) {
	a.Progress.SkippedRuns++
	a.Progress.ConflictSince = time.Time{}
	switch {
	case a.Progress.SkippedRuns >= maxRuns:
		return a.Again(), Failure(fmt.Sprintf("%d runs in a row only reprocessed chosen documents", maxRuns), false)
	case v.Status.At.Sub(a.Mark.At) >= acceptedTimeout || v.Watch.Lockout.Open():
		return a.Again(), Step{Action: AskPermission}
	}
	a.Mark, a.Accepts = a.Mark.movedPast(v.Status), 0
	return a.send(v, Starting, SendRun)
}

// movedPast marks the history again, but keeps the mark's time. Our own run may have begun without showing yet, and
// with a later time it would seem to have started too early.
func (m Mark) movedPast(s Status) Mark {
	moved := markOf(s)
	moved.At, moved.Undated = m.At, m.Undated
	return moved
}

// overdue reports whether the last POST should have shown an effect by now.
func (a Attempt) overdue(v View) bool {
	age := v.Status.At.Sub(a.SentAt)
	timeout := unansweredTimeout
	switch a.Phase {
	case Accepted:
		return age >= acceptedTimeout && !a.mayHaveQueued(v)
	case Running:
		return age >= acceptedTimeout
	case Conflict: // Retry at once, then with growing pauses: the other run may be queued, or slow to show.
		if timeout = PollInterval(a.Sent, 0); a.Sent == 1 {
			return true
		}
	}
	return age >= timeout || a.Polls >= maxUnansweredPolls
}

// mayHaveQueued reports whether an accepted run that does not show is probably just waiting its turn.
func (a Attempt) mayHaveQueued(v View) bool {
	return v.Status.At.Sub(v.CrowdedAt) < backlogTimeout && v.Status.At.Sub(a.Mark.At) < maxBacklogWait
}

// follow waits for e, the run that serves the attempt, and judges it when it has ended. Older is the history before
// e.
func (a Attempt) follow(v View, e Entry, older []Entry) (Attempt, Step) {
	a.Phase, a.Began, a.Progress.ConflictSince = Running, e.Start, time.Time{}
	if e.Running() {
		if !v.Status.stillRunning(e) && v.Status.At.Sub(a.Mark.At) >= hungAfter {
			return a.Again(), hungFailure(e.Start)
		}
		a.Lag = a.measureLag(v.Status, e)
		return a, Step{Action: Wait}
	}
	cause, read := a.verdict(v, e), v.Watch.Last.At
	switch {
	case !v.Fresh && (!read.After(e.Ended()) || read.After(v.Status.At.Add(budgetPollInterval)) || cause == "" && v.Status.At.Sub(read) >= budgetPollInterval):
		return a, Step{Action: ReadBudget}
	case cause == "":
		a.Ended = e.Ended()
		return a, Step{Action: Wait}
	}
	a = a.Again()
	a.Progress.SkippedRuns = 0
	step := Step{
		Action: Continue, Cause: cause, Entry: e, Ran: Span{e.Start, e.Start.Add(e.Length())},
		Before: RecentRuns{}.Learn(older, budget.Watch{}).Last, FullPass: fullPassDue(older),
	}
	switch cause {
	case Finished:
		step.Action = Done
	case Failed:
		step.Action, step.Why, step.Transient = Done, e.FailureMessage(), e.is(TransientFailure) && !v.Status.Broken
	case HitTimeLimit:
		if step.Why = a.Progress.recordTimeLimit(e); step.Why != "" {
			step.Action, step.Cause = Done, Failed
		}
	}
	return a, step
}

// fullPassDue reports whether the history has a full reset after which no run has succeeded or processed a document.
func fullPassDue(entries []Entry) bool {
	i := slices.IndexFunc(entries, func(e Entry) bool { return e.IsFullReset() || e.CatchesUp() && (e.Succeeded() || e.Documents() > 0) })
	return i >= 0 && entries[i].IsFullReset()
}
