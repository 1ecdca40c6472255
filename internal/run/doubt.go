package run

import (
	"time"

	"indexgate/internal/budget"
)

// WhyDoubted tells what an attempt that is Doubted waits for.
const WhyDoubted = "its run has ended, but the daily quota may have stopped it; waiting for the service's figure to catch up"

// Figure is how the service's count of an indexer's runtime compared with its history, at a look at
// the run in flight. The budget's figure comes in the same reply, and is taken to be as fresh.
type Figure string

// The comparisons. The zero value means that no look has told.
const (
	UpToDate Figure = "up-to-date"
	Behind   Figure = "behind"
	// FarBehind is by longer than the service takes to stop a run. No later look undoes it.
	FarBehind Figure = "far-behind"
)

const (
	// rounding is how far a count can differ from the history, since it and the time come in whole seconds.
	rounding = 2 * time.Second
	// stopsWithin is how long the service takes to stop the runs in flight once the quota is spent.
	stopsWithin = 5 * time.Minute
	// readEvery is how often the budget is needed while a verdict waits on it.
	readEvery = time.Minute
)

// uncounted is how much of the runtime up to the end of e the service has not counted for the indexer.
// It reports false if the status cannot tell, as for a run too short to show in whole seconds.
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

// compareFigure tells whether the service counts the run in flight, e, as it goes.
func (a Attempt) compareFigure(s Status, e Entry) Figure {
	e.End = s.At
	switch short, ok := a.Mark.uncounted(s, e); {
	case a.Figure == FarBehind, ok && short > stopsWithin:
		return FarBehind
	case ok && short > rounding:
		return Behind
	case ok && short >= -rounding:
		return UpToDate
	}
	return ""
}

// countedWithBudgetLeft reports whether the status shows budget left with all of the finished run e
// counted. A count that was behind may leave out other runs in flight, until those have been stopped too.
func (a Attempt) countedWithBudgetLeft(s Status, e Entry) bool {
	short, ok := a.Mark.uncounted(s, e)
	wasBehind := a.Figure == Behind || a.Figure == FarBehind
	return ok && short.Abs() <= rounding && !s.Runtime.Exhausted && (!wasBehind || s.At.Sub(e.Ended()) >= stopsWithin)
}

// verdict is Judge for a run that the attempt has followed. The service's figure may lag, and a run
// that the quota stopped may show any status. So neither a success nor a failure is believed while the
// quota may have been spent as it ended. The verdict is empty while later readings can still tell.
func (a Attempt) verdict(v View, e Entry) Cause {
	cause := Judge(e, v.Watch)
	if cause != Finished && cause != Failed {
		return cause
	}
	var allowance time.Duration
	switch quota := v.Watch.Last.Quota; {
	case e.soundsLikeQuota(): // no margin outweighs the service's own words
		allowance = quota
	case a.Figure == FarBehind: // other people's runs may be missing from the figure too
		allowance = budget.DefaultReserve.Of(quota)
	}
	switch evidence := v.Watch.At(e.Ended(), allowance); {
	case evidence == budget.HadBudget || a.countedWithBudgetLeft(v.Status, e):
		return cause
	case evidence == budget.Erased:
		return InDoubt
	case a.Figure == UpToDate: // so the reading above zero that followed the run hid nothing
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
