package run

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"indexgate/internal/budget"
)

const (
	// An unanswered POST is given this long, or this many looks, to show its effect before it is sent again.
	unansweredFor   = 10 * time.Second
	unansweredLooks = 20
	// An accepted run shows within seconds, but sometimes minutes.
	unseenFor  = 10 * time.Minute
	maxAccepts = 3
	// The service's own line is given crowdedFor to clear after it was last seen. A run can stand in it
	// for longestLine: behind others that last until the time limit, and a little more.
	crowdedFor  = 15 * time.Minute
	longestLine = budget.SharedRunLimit + time.Hour
	// After conflicts for this long, the budget is asked again before another POST.
	conflictsFor = 15 * time.Minute
	// maxEarly bounds how often an accepted run is passed over for its start time, so that a service whose
	// clocks disagree costs some extra runs and not an endless series.
	maxEarly = 4
	// A status that contradicts the earlier ones is ignored this many times in a row before it is believed.
	maxOddLooks = 2
)

// Next is the one step by which runs are started, recognised and judged.
func (a Attempt) Next(v View) (Attempt, Step) {
	if a.Mark.At.IsZero() {
		return a.begin(v)
	}
	a.Looks++
	if v.Status.At.Before(a.Mark.At.Add(-rounding)) {
		a.Mark.At, a.Mark.Undated, a.SentAt = v.Status.At, true, v.Status.At
	}
	if !a.contradictedBy(v.Status) {
		a.OddLooks = 0
	} else if a.OddLooks < maxOddLooks && a.InFlight() {
		a.OddLooks++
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
		if a.counts(e) {
			return a.follow(v, e, v.Status.Entries[i+1:])
		}
	}
	if a.Phase == Ready {
		return a.begin(v)
	}
	return a.unseen(v, newer)
}

// contradictedBy reports whether a status has lost entries that were seen before, or has leapt past every
// time limit. One wrong reply must not send a reset again, or fail a run.
func (a Attempt) contradictedBy(s Status) bool {
	newest := a.Mark.Start
	if a.Began.After(newest) {
		newest = a.Began
	}
	lostEntries := !newest.IsZero() && (len(s.Entries) == 0 || s.Entries[0].Start.Before(newest))
	return lostEntries || s.At.Sub(a.Mark.At) >= abandoned
}

// ServedBy reports whether the status shows a run that makes a POST unnecessary.
func (a Attempt) ServedBy(s Status) bool {
	return !a.Mark.At.IsZero() && slices.ContainsFunc(a.Mark.newer(s.Entries), a.counts)
}

// begin asks for the first POST once the indexer is idle. While it is busy the history is marked all the
// same, so that the next run counts if someone else starts it first, as a short schedule always does.
func (a Attempt) begin(v View) (Attempt, Step) {
	if _, busy := v.Status.InFlight(); busy {
		if a.Mark.At.IsZero() {
			if a.Looks++; !a.Reset {
				a.Mark = markOf(v.Status)
			}
		}
		return a, Step{Action: Wait}
	}
	if !v.Allowed {
		return a, Step{Action: Ask}
	}
	a = a.Again()
	a.Mark = markOf(v.Status)
	if a.Reset {
		return a.send(v, Resetting, SendReset)
	}
	return a.send(v, Starting, SendRun)
}

func (a Attempt) send(v View, intent Phase, post Action) (Attempt, Step) {
	a.Phase, a.SentAt, a.Looks = intent, v.Status.At, 0
	a.Began, a.Figure, a.Ended = time.Time{}, "", time.Time{}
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
		return a.Replied(Taken).Next(v)
	case busy || !a.overdue(v):
		return a, Step{Action: Wait}
	case v.Watch.Lockout.Open():
		return a.Again(), Step{Action: Ask}
	}
	return a.send(v, Resetting, SendReset)
}

// missedByMark reports whether an entry is old, and only seems new because the marked history was empty.
func (a Attempt) missedByMark(e Entry) bool {
	return a.Mark.Ties == 0 && a.Mark.predates(e, stopsWithin)
}

// counts reports whether an entry that is newer than the mark serves the attempt.
func (a Attempt) counts(e Entry) bool {
	var tolerance time.Duration
	if a.Contested { // the mark's time is rounded down, and a run of that second is known to be someone else's
		tolerance = -time.Second
	}
	// The service accepts no run beside one in progress, so one that seems days old was dated by another clock.
	misdated := e.Running() && a.Mark.predates(e, abandoned) || a.Phase == Running && e.Start.Equal(a.Began)
	clocksDisagree := a.Accepts > 0 && (misdated || a.Progress.PassedOver >= maxEarly)
	return e.CatchesUp() && (!a.Mark.predates(e, tolerance) || clocksDisagree)
}

// unseen handles a POST whose run is not in sight.
func (a Attempt) unseen(v View, newer []Entry) (Attempt, Step) {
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
		return a.passOver(v)
	case !a.overdue(v):
		return a, Step{Action: Wait}
	case a.Accepts >= maxAccepts:
		return a.Again(), Failure(fmt.Sprintf("the service accepted the run %d times, but it never appeared in the indexer's status", a.Accepts), false)
	case a.Phase == Conflict && a.Sent > 1 && latest.Running():
		return a.Again(), hung(latest.Start)
	case a.Phase == Conflict && v.Status.At.Sub(a.Progress.ConflictSince) >= abandoned:
		return a.Again(), hung(a.Progress.ConflictSince)
	case v.Watch.Lockout.Open(), a.Phase == Conflict && v.Status.At.Sub(a.Mark.At) >= conflictsFor:
		return a.Again(), Step{Action: Ask}
	}
	return a.send(v, Starting, SendRun)
}

func hung(since time.Time) Step {
	return Failure(fmt.Sprintf("a run has been in progress since %s, which is past every time limit, and no other can start; "+
		"delete the indexer and create it again, or ask Azure support to end the run", since.UTC().Format("2 Jan 15:04 UTC")), false)
}

// passOver asks again after a run that did not count has ended.
func (a Attempt) passOver(v View) (Attempt, Step) {
	a.Progress.PassedOver++
	a.Progress.ConflictSince = time.Time{}
	switch {
	case a.Progress.PassedOver >= maxRuns:
		return a.Again(), Failure(fmt.Sprintf("%d runs in a row only reprocessed chosen documents", maxRuns), false)
	case v.Status.At.Sub(a.Mark.At) >= unseenFor || v.Watch.Lockout.Open():
		return a.Again(), Step{Action: Ask}
	}
	a.Mark, a.Accepts = a.Mark.movedPast(v.Status), 0
	return a.send(v, Starting, SendRun)
}

// movedPast marks the history again and keeps the mark's time. Our own run may have begun and not show
// yet, and with a later time it would not count.
func (m Mark) movedPast(s Status) Mark {
	moved := markOf(s)
	moved.At, moved.Undated = m.At, m.Undated
	return moved
}

// overdue reports whether the last POST has had its time to show an effect.
func (a Attempt) overdue(v View) bool {
	age := v.Status.At.Sub(a.SentAt)
	patience := unansweredFor
	switch a.Phase {
	case Accepted:
		return age >= unseenFor && !a.mayHaveQueued(v)
	case Running:
		return age >= unseenFor
	case Conflict: // ask again at once, then ever more slowly: the run may be queued, or slow to show
		if patience = Pause(a.Sent, 0); a.Sent == 1 {
			return true
		}
	}
	return age >= patience || a.Looks >= unansweredLooks
}

// mayHaveQueued reports whether an accepted run that does not show is probably just waiting its turn.
func (a Attempt) mayHaveQueued(v View) bool {
	return v.Status.At.Sub(v.CrowdedAt) < crowdedFor && v.Status.At.Sub(a.Mark.At) < longestLine
}

// follow waits for the run that counts, and judges it when it has ended. Older is the history before it.
func (a Attempt) follow(v View, e Entry, older []Entry) (Attempt, Step) {
	a.Phase, a.Began, a.Progress.ConflictSince = Running, e.Start, time.Time{}
	if e.Running() {
		if !v.Status.live(e) && v.Status.At.Sub(a.Mark.At) >= abandoned {
			return a.Again(), hung(e.Start)
		}
		a.Figure = a.compareFigure(v.Status, e)
		return a, Step{Action: Wait}
	}
	cause, read := a.verdict(v, e), v.Watch.Last.At
	switch {
	case !v.Fresh && (!read.After(e.Ended()) || read.After(v.Status.At.Add(readEvery)) || cause == "" && v.Status.At.Sub(read) >= readEvery):
		return a, Step{Action: ReadBudget}
	case cause == "":
		a.Ended = e.Ended()
		return a, Step{Action: Wait}
	}
	a = a.Again()
	a.Progress.PassedOver = 0
	step := Step{
		Action: Continue, Cause: cause, Entry: e, Ran: Span{e.Start, e.Start.Add(e.Length())},
		Before: Outline{}.Learn(older, budget.Watch{}).Last, FullPass: owesFullPass(older),
	}
	switch cause {
	case Finished:
		step.Action = Done
	case Failed:
		step.Action, step.Why, step.Transient = Done, e.Trouble(), e.is(TransientFailure) && !v.Status.Broken
	case HitTimeLimit:
		if step.Why = a.Progress.cut(e); step.Why != "" {
			step.Action, step.Cause = Done, Failed
		}
	}
	return a, step
}

// owesFullPass reports whether a history ends in a reset that no run has begun to work off.
func owesFullPass(entries []Entry) bool {
	i := slices.IndexFunc(entries, func(e Entry) bool { return e.IsFullReset() || e.CatchesUp() && (e.Succeeded() || e.Documents() > 0) })
	return i >= 0 && entries[i].IsFullReset()
}
