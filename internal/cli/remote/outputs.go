package remote

import (
	"context"
	"fmt"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/view"
	"indexgate/internal/text"
)

// decisionOutputs keeps the outputs that describe the last decision. The function gives no decision
// on a trigger, so they follow from the triggers' holds.
type decisionOutputs struct {
	step     progress.Step
	function *api.Client
	// allowed is the decision to report while nothing is held for the budget. It is nil if the budget
	// could not be read.
	allowed *api.Decision
	// held is how many triggers were held for the budget at the last update.
	held int
	// refusal is the last refusal, in words. Final means that an indexer got its outcome from it, so it stands.
	refusal string
	final   bool
	// clockSkew is how far the service's clock is ahead of ours.
	clockSkew time.Duration
}

func presumeAllowed(b api.Budget, estimated int64) *api.Decision {
	d := api.Decision{Allowed: true, Reason: budget.OK, Figures: b.Figures}
	if b.RemainingSeconds == nil {
		d.Reason = budget.NoQuota
	}
	if estimated > 0 {
		d.EstimatedSeconds = &estimated
	}
	return &d
}

// update takes the triggers that are held for the budget, and whether the service is unreadable.
func (o *decisionOutputs) update(ctx context.Context, held []*followed, unreadable bool) {
	switch {
	case len(held) > o.held:
		o.refuse(ctx, held)
	case len(held) > 0 || o.final:
	case unreadable || o.allowed == nil:
		o.step.Result.ClearDecision()
	default:
		if o.held > 0 { // the wait is over, and the figures from before it are out of date
			if b, err := o.function.Budget(ctx); err == nil {
				o.allowed = presumeAllowed(b, budget.Seconds(view.Duration(o.allowed.EstimatedSeconds)))
			}
		}
		o.step.Result.SetDecision(*o.allowed)
	}
	o.held = len(held)
}

// refuse gets the figures behind a hold. The hold counts as a refusal whatever they say, because the
// function's policy can hold back a run that the plain rule would allow.
func (o *decisionOutputs) refuse(ctx context.Context, held []*followed) {
	request := o.step.Request
	request.Patterns = nil
	for _, t := range held {
		request.Patterns = append(request.Patterns, t.Name)
	}
	d, err := Decider(o.function, request)(ctx)
	if err == nil {
		o.clockSkew = d.ReadAt.Sub(o.step.Timer.Now())
	} else if o.allowed != nil {
		d = *o.allowed
	}
	if err == nil && !d.Allowed {
		o.refusal = o.step.Refusal(d)
	} else {
		d.Allowed, d.Reason = false, budget.Low
		o.refusal = fmt.Sprintf("Blocked: the function holds back %s: %s; try again then, or set on-low to queue to leave it with the function.",
			text.Some(request.Patterns), whyWaiting(held[0].last))
	}
	o.step.Result.SetDecision(d)
}
