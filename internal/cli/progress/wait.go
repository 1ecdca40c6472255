package progress

import (
	"context"
	"errors"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/cli/view"
	"indexgate/internal/cost"
	"indexgate/internal/run"
)

const (
	// ClockMargin allows for the service's clock, which is known only to the second.
	ClockMargin = 2 * time.Second
	// LatestRefill is how late a refill can be while the service already shows the next window.
	LatestRefill = time.Hour
	// waitLogEvery is how often a wait for the budget logs that it goes on.
	waitLogEvery = 5 * time.Minute
)

// UntilEdgeReading is the time until the budget should be read just before the window's end, or,
// if that moment has passed, just after it.
func UntilEdgeReading(untilEnd time.Duration) time.Duration {
	if untilEnd > 2*ClockMargin {
		return untilEnd - ClockMargin
	}
	return untilEnd + ClockMargin
}

// BudgetWait paces the decisions of on-low: wait. The zero value is a wait that has not begun.
type BudgetWait struct {
	refill    time.Time     // the awaited refill, on the service's clock
	length    time.Duration // from the beginning of the wait until that refill
	remaining time.Duration // at the last decision
	// inTime means that a reading has put that refill within the timeout. One wrong date cannot undo it.
	inTime    bool
	decisions int
	loggedAt  time.Time
}

// Next returns when to decide again after the refusal d. It returns false if the step does not wait,
// or if the budget cannot come within the timeout.
func (w *BudgetWait) Next(s Step, d api.Decision) (time.Time, bool) {
	// The service may show the next window before it has refilled, so only a rise proves a refill.
	remaining := view.Duration(d.RemainingSeconds)
	if w.refill.IsZero() || d.RefillsAt.After(w.refill) && (remaining > w.remaining || d.ReadAt.Sub(w.refill) > LatestRefill) {
		w.refill, w.length, w.inTime, w.decisions = d.RefillsAt, d.RefillsAt.Sub(d.ReadAt), false, 0
	}
	until := w.refill.Sub(d.ReadAt)
	w.remaining, w.inTime = remaining, w.inTime || until < s.Timer.Left()
	w.decisions++

	var pause time.Duration
	switch {
	case s.OnLow != Wait, d.Reason == budget.ExceedsQuota, d.NeedsRefill && !w.inTime:
		return time.Time{}, false
	case until <= 0:
		pause = min(max(-until, time.Second), time.Minute)
	case d.NeedsRefill:
		pause = min(run.PollInterval(w.decisions, w.length), UntilEdgeReading(until))
	default:
		pause = min(run.PollInterval(w.decisions, cost.Bound(view.Duration(d.CommittedSeconds), budget.SharedRunLimit)), UntilEdgeReading(until))
	}
	if now := s.Timer.Now(); now.Sub(w.loggedAt) >= waitLogEvery {
		w.loggedAt, d.RefillsAt = now, w.refill
		s.Log.Logf("Waiting for the budget: %s; %s.", view.Shortfall(d), view.Refill(d))
	}
	return s.Timer.NextPoll(pause), true
}

// Decider makes a new decision on the step's request each time that it is called.
type Decider func(context.Context) (api.Decision, error)

// Decide returns a decision and records it in the result. With on-low: wait it decides again until
// the runs are allowed, or the budget cannot come within the timeout. A refusal is not an error.
func (s Step) Decide(ctx context.Context, decide Decider) (api.Decision, error) {
	var wait BudgetWait
	var last api.Decision
	for {
		again := Throttled
		if s.Result.Decision != nil {
			again = Temporary
		}
		err := s.Retry(ctx, again, func() error {
			d, err := decide(ctx)
			if err == nil {
				last = d
				s.Result.SetDecision(d)
			} else if s.Timer.Err(ctx) == nil {
				s.Result.ClearDecision()
			}
			return err
		})
		if err == nil && !last.Allowed {
			if next, waits := wait.Next(s, last); waits {
				if err = s.Timer.SleepUntil(ctx, next); err == nil {
					continue
				}
			}
		}
		if last.Reason != "" && s.Result.Decision != nil && errors.Is(s.Timer.Err(ctx), ErrTimedOut) {
			err = nil // the wait has run out, and the last refusal stands
		}
		return last, err
	}
}
