package run

import (
	"time"

	"indexgate/internal/budget"
)

// WhyDoubted is the reason shown to users while an attempt is Doubted.
const WhyDoubted = "its run has ended, but the daily quota may have stopped it; waiting for the service's figure to catch up"

// Lag says whether the service's runtime figures were up to date while a run was in flight. It comes from
// comparing the indexer's used runtime with its history. The remaining budget is in the same reply, so it is assumed
// to lag by the same amount.
type Lag string

// The results of the comparison. The zero value means that it is not known.
const (
	UpToDate Lag = "up-to-date"
	Behind   Lag = "behind"
	// FarBehind means a lag of more than maxStopDelay. Once set, it stays for the rest of the run.
	FarBehind Lag = "far-behind"
)

const (
	// rounding is how much the service's count can differ from the history only because it is in whole seconds.
	rounding = 2 * time.Second
	// maxStopDelay is how long the service takes to stop the runs in flight once the quota is spent.
	maxStopDelay = 5 * time.Minute
	// budgetPollInterval is how often the budget is read while a run is in doubt.
	budgetPollInterval = time.Minute
)

// uncounted returns how much of the indexer's runtime, up to the end of e, the service has not counted yet. It
// reports false if the status cannot show that, for example because the run is too short for whole seconds.
func (m Mark) uncounted(s Status, e Entry) (time.Duration, bool) {
	count, ok := s.counted()
	if !ok || e.Since(s.Runtime.Start) <= 2*rounding {
		return 0, false
	}
	start := s.Runtime.Start
	if len(s.Entries) < HistoryLength || s.Entries[len(s.Entries)-1].Ended().Before(start) {
		return s.Recorded(start) - count, true
	}
	// The history no longer reaches back to the window's beginning, so the count is compared with the mark's.
	if count >= m.Counted && !m.At.Before(start) {
		count -= m.Counted
	}
	return e.Since(start) - count, true
}

// measureLag checks whether the service's count keeps up with e, the run in flight.
func (a Attempt) measureLag(s Status, e Entry) Lag {
	e.End = s.At
	switch missing, ok := a.Mark.uncounted(s, e); {
	case a.Lag == FarBehind, ok && missing > maxStopDelay:
		return FarBehind
	case ok && missing > rounding:
		return Behind
	case ok && missing >= -rounding:
		return UpToDate
	}
	return ""
}

// countedWithBudgetLeft reports whether the status shows budget left although all of the finished run e has been
// counted. If the count lagged earlier, it may still omit other runs in flight, so it is trusted only once
// maxStopDelay has passed.
func (a Attempt) countedWithBudgetLeft(s Status, e Entry) bool {
	missing, ok := a.Mark.uncounted(s, e)
	wasBehind := a.Lag == Behind || a.Lag == FarBehind
	// A status with no remainingSeconds is not Limited, and says nothing of the budget.
	return ok && missing.Abs() <= rounding && s.Runtime.Limited && !s.Runtime.Exhausted && (!wasBehind || s.At.Sub(e.Ended()) >= maxStopDelay)
}

// verdict is Judge for a run that the attempt has followed. The service's figures may lag, and a run that the quota
// stopped may show any status. So neither a success nor a failure is believed if the quota may have been spent when
// the run ended. The result is empty if a later reading can still settle that.
func (a Attempt) verdict(v View, e Entry) Cause {
	cause := Judge(e, v.Watch)
	if cause != Finished && cause != Failed {
		return cause
	}
	var allowance time.Duration
	switch quota := v.Watch.Last.Quota; {
	case e.hasQuotaWording(): // the message blames the quota, so no margin is large enough
		allowance = quota
	case a.Lag == FarBehind: // other people's runs may be missing from the figure too
		allowance = budget.DefaultReserve.Of(quota)
	}
	switch evidence := v.Watch.EvidenceAt(e.Ended(), allowance); {
	case evidence == budget.HadBudget || a.countedWithBudgetLeft(v.Status, e):
		return cause
	case evidence == budget.Unknowable:
		return InDoubt
	case a.Lag == UpToDate: // the figures do not lag, so the budget shown after the run was really left
		return cause
	case evidence == budget.TooEarly:
		return ""
	case cause == Finished:
		return InDoubt
	case e.DidNothing():
		return QuotaRefused
	}
	return QuotaStopped
}
