// Package progress holds what a run against Azure and a run through the function have in common:
// the step's deadline, trying again after errors, waiting for the budget, and each indexer's log.
package progress

import (
	"fmt"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/cli/console"
	"indexgate/internal/cli/result"
	"indexgate/internal/cli/view"
	"indexgate/internal/gate"
	"indexgate/internal/text"
)

// OnLow is what a step does when the budget is in the way.
type OnLow string

// The values of the input on-low.
const (
	Fail     OnLow = "fail"
	Continue OnLow = "continue"
	Wait     OnLow = "wait"
	Queue    OnLow = "queue"
)

// Options are the inputs that say what to decide on, and how to run it.
type Options struct {
	// Request holds indexers, min-remaining, estimate, extra-runs, daily-cap, priority and reset.
	Request           gate.Request
	OnLow             OnLow
	WaitForCompletion bool
	// Settle is how long after the step began its first run may start.
	Settle time.Duration
	// ViaFunction means that the function decides, and HandsOver that it also starts the runs.
	ViaFunction, HandsOver bool
	// RequiredEndpoint, if set, is the search service that the function must serve.
	RequiredEndpoint string
}

// Step is one invocation: what was asked for, the time that it has, and where it reports.
type Step struct {
	Options
	Timer  Timer
	Log    *console.Console
	Result *result.Result
}

// SettleLeft is how much longer the step must start nothing.
func (s Step) SettleLeft() time.Duration { return max(0, s.Settle-s.Timer.Now().Sub(s.Timer.Began)) }

// Pass logs the message of a step that passes.
func (s Step) Pass(message string) {
	s.Result.Message = message
	s.Log.Logf("%s", message)
}

// Block ends a step that the budget is in the way of. With on-low: continue it warns and returns nil.
func (s Step) Block(message string) error {
	if s.OnLow != Continue {
		return result.BlockedError(message)
	}
	s.Result.Message = message
	s.Log.Warn(message)
	return nil
}

// StartNothing ends the mode run before its first run, because of err or else because d refuses.
func (s Step) StartNothing(d api.Decision, err error) error {
	s.Result.AddRows(d.Indexers)
	for _, x := range s.Result.Indexers {
		x.Outcome, x.Why = result.Blocked, "nothing was started"
	}
	if err != nil {
		return err
	}
	return s.Block(s.Refusal(d))
}

// Refusal says in one sentence why a decision refuses, when the budget refills and what the user can do.
func (s Step) Refusal(d api.Decision) string {
	var remedies []string
	add := func(helps bool, remedy string) {
		if helps {
			remedies = append(remedies, remedy)
		}
	}
	remaining := view.Duration(d.RemainingSeconds)
	spare := remaining - view.Duration(d.CommittedSeconds) - view.Duration(d.EstimatedSeconds)
	divisible := d.DaysNeeded > 0 && len(d.Indexers) > 1
	if d.Reason == budget.ExceedsQuota {
		add(divisible, "run fewer indexers at a time")
		add(d.DaysNeeded > 0, "give a smaller estimate if this one is too high")
		add(d.ReserveSeconds > 0 && !s.HandsOver, "lower min-remaining")
	} else {
		add(d.NeedsRefill, "try again then")
		add(!d.NeedsRefill, "try again when the runs in flight have ended")
		add(s.OnLow != Wait, "set on-low to wait")
		add(s.OnLow == Wait, "raise timeout ("+budget.Human(s.Timer.timeout)+" is too short for the wait)")
		add(d.ReserveSeconds > 0 && spare >= 0 && remaining > 0, "set priority to urgent to spend the reserve")
	}
	add(s.Request.Cap > 0 && view.Duration(d.QuotaSeconds) == s.Request.Cap && d.Reason != budget.QuotaExhausted, "raise daily-cap")
	add(s.HandsOver, "set on-low to queue to leave it with the function")
	add(!s.ViaFunction && divisible, "let the function spread them over days (function-url with on-low queue)")
	return fmt.Sprintf("Blocked: %s; %s; %s.", view.Shortfall(d), view.Refill(d), text.List(remedies, "or"))
}
