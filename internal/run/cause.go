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
	QuotaRefused Cause = "quota-refused" // the daily quota was spent, so it did nothing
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

// maxRefusalLength is the longest that a run takes to be refused.
const maxRefusalLength = 30 * time.Second

// Judge says why a finished run ended. The watch must hold a reading taken after the run ended.
//
// Azure documents neither the message nor the status of a run that the daily quota ends, and many other failures say
// "quota". So Judge goes by the budget readings. It uses the message only for a run in an earlier window, about which
// the budget no longer says anything.
func Judge(e Entry, w budget.Watch) Cause {
	byQuota := w.Lockout.Covers(e.Ended()) || e.Start.Before(w.Last.Start) && e.hasQuotaWording()
	switch {
	case e.HitTimeLimit() && (!byQuota || e.lastedUntilTimeLimit()):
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

// EndedByQuota reports whether the quota refused or stopped a run that no attempt was following. If the start of the
// lockout is unknown, a run that shows success is believed.
func EndedByQuota(e Entry, w budget.Watch) bool {
	if e.Running() || !e.IsRun() || w.Lockout.StartUnknown && e.Succeeded() {
		return false
	}
	return Judge(e, w).ByQuota()
}

// DidNothing reports whether a finished run ended at once with no documents, as a refused run does.
func (e Entry) DidNothing() bool { return e.Processed == 0 && e.Length() <= maxRefusalLength }

// HitTimeLimit reports whether the run's message says that it reached the time limit of a single run. It is false for
// a run that did nothing, whatever the message says.
func (e Entry) HitTimeLimit() bool {
	return e.mentionsTimeLimit() && !e.mentionsDailyRuntime() && !e.DidNothing()
}

// lastedUntilTimeLimit reports whether the run really lasted until the time limit, give or take a minute of clock
// error.
func (e Entry) lastedUntilTimeLimit() bool { return e.Length() >= budget.SharedRunLimit-time.Minute }

// hasQuotaWording reports whether a failure has words that only the daily quota explains.
func (e Entry) hasQuotaWording() bool {
	return !e.Succeeded() && (e.mentionsDailyRuntime() || e.mentionsTimeLimit() && e.DidNothing())
}

func (e Entry) mentionsTimeLimit() bool {
	return strings.Contains(strings.ToLower(e.Message), "execution time quota")
}

func (e Entry) mentionsDailyRuntime() bool {
	m := strings.ToLower(e.Message)
	return (strings.Contains(m, "daily") || strings.Contains(m, "cumulative")) &&
		(strings.Contains(m, "runtime") || strings.Contains(m, "run time"))
}
