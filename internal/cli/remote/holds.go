package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"indexgate/internal/api"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/cli/view"
	"indexgate/internal/run"
)

// applyOnLow does what on-low says with the triggers that the function holds back.
func (f *follower) applyOnLow(ctx context.Context) error {
	if stop := f.step.Timer.Err(ctx); stop != nil {
		return stop
	}
	overBudget, unreadable := f.waiting(api.HoldBudget), f.waiting(api.HoldService)
	f.outputs.update(ctx, overBudget, len(unreadable) > 0)
	if f.step.OnLow == progress.Queue {
		f.outputs.final = f.outputs.final || len(overBudget) > 0
		if f.step.WaitForCompletion {
			f.endQueued(f.waiting(api.HoldBudget, api.HoldGathering, api.HoldPaused, api.HoldService, api.HoldBackoff))
		} else {
			f.endQueued(f.waiting())
		}
		return nil
	}
	if f.step.OnLow == progress.Wait && !slices.ContainsFunc(overBudget, f.outlastsTimeout) {
		return nil
	}
	return f.withdraw(ctx, overBudget, f.endOverBudget)
}

// outlastsTimeout reports whether a trigger's wait for the budget cannot end within the timeout.
func (f *follower) outlastsTimeout(t *followed) bool {
	at, skew := t.last.ExpectedAt, f.outputs.clockSkew
	if at == nil {
		return false
	}
	if !at.After(f.step.Timer.Deadline().Add(skew)) {
		t.expectedStart = *at
		return false
	}
	// While a refill is late, the function expects the next day's, though this one may come at any moment.
	late := f.step.Timer.Now().Add(skew).Sub(t.expectedStart)
	return late < -progress.ClockMargin || late > progress.LatestRefill
}

// whyWaiting says what a trigger waits for, and until when.
func whyWaiting(t api.Trigger) string {
	if t.ExpectedAt == nil {
		return t.Why
	}
	return t.Why + "; it is expected to start at " + view.Stamp(t.ExpectedAt)
}

func (f *follower) endQueued(triggers []*followed) {
	for _, t := range triggers {
		f.rows.End(t.Row, result.Queued, whyWaiting(t.last))
	}
}

func (f *follower) endOverBudget(t *followed) {
	var cause run.Cause
	if t.last.Run != nil {
		cause = t.last.Run.Cause
	}
	f.outputs.final = true
	f.rows.EndOverBudget(t.Row, cause, cause == run.QuotaStopped || cause == run.InDoubt || cause == run.HitTimeLimit || t.DocumentsProcessed > 0)
}

// withdraw cancels the triggers and calls end on each. One that has started meanwhile is followed as before.
func (f *follower) withdraw(ctx context.Context, triggers []*followed, end func(*followed)) error {
	if len(triggers) == 0 {
		return nil
	}
	ctx, cancel := withGrace(ctx)
	defer cancel()
	found, err := f.function.Withdraw(ctx, ids(triggers))
	for i, t := range triggers[:min(len(triggers), len(found))] {
		if found[i].State == api.Cancelled {
			end(t)
		} else {
			f.update(triggers[i:i+1], found[i:i+1])
		}
	}
	return err
}

// abandon gives the pending triggers their outcome when the step stops early. Only on-low: queue
// lets triggers go on waiting.
func (f *follower) abandon(ctx context.Context, why error) {
	why = f.errs.Explain(why)
	if f.step.OnLow == progress.Queue {
		f.endQueued(f.waiting())
	} else {
		// The request gets only the grace period. It names every trigger, since one that was running
		// at the last poll may be waiting by now.
		ended, cancel := context.WithCancel(ctx)
		cancel()
		err := f.withdraw(ended, f.pending(), func(t *followed) {
			if t.last.Hold == api.HoldBudget && errors.Is(why, progress.ErrTimedOut) {
				f.endOverBudget(t)
			} else {
				f.rows.EndEarly(t.Row, false, fmt.Errorf("%w; %s; its trigger was withdrawn", why, t.last.Why))
			}
		})
		if err != nil {
			f.step.Log.Warn(fmt.Sprintf("Triggers may still be waiting with the function; see indexgate queue. %v", err))
		}
	}
	for _, t := range f.pending() {
		f.rows.EndEarly(t.Row, t.last.State == api.Running, why)
	}
}
