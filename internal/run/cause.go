package run

import (
	"strings"
	"time"

	"indexgate/internal/budget"
)

// Cause is why a run ended.
type Cause string

// The causes.
const (
	Finished     Cause = "finished"      // it did its work, though documents may have failed
	HitTimeLimit Cause = "time-limit"    // the next run carries on, if the source tracks changes
	QuotaRefused Cause = "quota-refused" // the daily quota let it do nothing
	QuotaStopped Cause = "quota-stopped" // the daily quota ended it half done
	InDoubt      Cause = "in-doubt"      // the quota may have stopped it, whatever its status shows
	Failed       Cause = "failed"
)

var causeWords = map[Cause]string{
	Finished:     "its run finished",
	HitTimeLimit: "its run reached the time limit with work left",
	QuotaRefused: "the daily quota refused its run",
	QuotaStopped: "the daily quota stopped its run",
	InDoubt:      "its run has ended, but the daily quota may have stopped it",
	Failed:       "its run failed",
}

// Describe gives the cause as a clause about an indexer.
func (c Cause) Describe() string { return causeWords[c] }

// ByQuota reports whether the daily quota ended the run.
func (c Cause) ByQuota() bool { return c == QuotaRefused || c == QuotaStopped }

// LeavesWork reports whether another run has to carry on from this one.
func (c Cause) LeavesWork() bool { return c == HitTimeLimit || c == InDoubt || c.ByQuota() }

// atOnce is the longest that a run takes to be refused.
const atOnce = 30 * time.Second

// Judge says why a finished run ended. The watch must hold a reading taken after that end.
//
// The text of the daily quota's failure is unknown, as is the status of a run that it stops, and many
// other failures say "quota". So the evidence is the budget, and wording counts only for a window
// that has closed.
func Judge(e Entry, w budget.Watch) Cause {
	byQuota := w.Lockout.Covers(e.Ended()) || e.Start.Before(w.Last.Start) && e.soundsLikeQuota()
	switch {
	case e.HitTimeLimit() && (!byQuota || e.lastedToTheLimit()):
		return HitTimeLimit
	case byQuota && e.DidNothing():
		return QuotaRefused
	case byQuota:
		return QuotaStopped
	case e.Succeeded():
		return Finished
	}
	return Failed
}

// EndedByQuota reports whether the quota refused or stopped a run that nobody was following. Where no
// reading dates the lockout's beginning, a success is taken at its word.
func EndedByQuota(e Entry, w budget.Watch) bool {
	if e.Running() || !e.IsRun() || w.Lockout.Blind && e.Succeeded() {
		return false
	}
	return Judge(e, w).ByQuota()
}

// DidNothing reports whether a finished run ended at once with no documents, as a refused run does.
func (e Entry) DidNothing() bool { return e.Processed == 0 && e.Length() <= atOnce }

// HitTimeLimit reports whether the run says that it ended because a single run may last no longer.
// One that did nothing cannot have, whatever it says.
func (e Entry) HitTimeLimit() bool {
	return e.namesTimeLimit() && !e.namesDailyRuntime() && !e.DidNothing()
}

// lastedToTheLimit reports whether the run's length bears out its words. It allows for a clock's error.
func (e Entry) lastedToTheLimit() bool { return e.Length() >= budget.SharedRunLimit-time.Minute }

// soundsLikeQuota reports whether a failure has words that only the daily quota explains.
func (e Entry) soundsLikeQuota() bool {
	return !e.Succeeded() && (e.namesDailyRuntime() || e.namesTimeLimit() && e.DidNothing())
}

func (e Entry) namesTimeLimit() bool {
	return strings.Contains(strings.ToLower(e.Message), "execution time quota")
}

func (e Entry) namesDailyRuntime() bool {
	m := strings.ToLower(e.Message)
	return (strings.Contains(m, "daily") || strings.Contains(m, "cumulative")) &&
		(strings.Contains(m, "runtime") || strings.Contains(m, "run time"))
}
