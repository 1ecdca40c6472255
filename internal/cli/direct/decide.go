package direct

import (
	"context"
	"errors"
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/gate"
	"indexgate/internal/names"
)

// Decider returns a function that decides the request on the service itself.
func Decider(g gate.Gate, request gate.Request) progress.Decider {
	return (&decider{gate: g, meter: newMeter(g.Search)}).on(request)
}

// decider makes decisions, and gives their readings to the meter.
type decider struct {
	gate  gate.Gate
	meter *meter
	// refused is the last verdict if it refused the same request. Deciding again is then cheaper.
	refused *gate.Assessment
}

func (d *decider) decide(ctx context.Context, request gate.Request) (verdict gate.Assessment, err error) {
	if d.refused == nil {
		verdict, err = d.gate.Decide(ctx, request)
	} else {
		verdict, err = d.gate.Reconsider(ctx, request, *d.refused)
	}
	if err != nil {
		return verdict, err
	}
	d.meter.observe(verdict.Reading)
	if d.refused = nil; !verdict.Allowed {
		d.refused = &verdict
	}
	return verdict, nil
}

func (d *decider) on(request gate.Request) progress.Decider {
	return func(ctx context.Context) (api.Decision, error) {
		verdict, err := d.decide(ctx, request)
		return api.NewDecision(verdict), err
	}
}

// admission decides, all together, on the jobs that need the budget for another run.
type admission struct {
	step    progress.Step
	rows    *progress.Rows
	decider decider
	due     time.Time // of the next decision
	wait    progress.BudgetWait
	errs    progress.Errors
	refusal string // the last refusal, in words
}

// add has the job wait for the next decision, and makes that decision due now.
func (a *admission) add(j *job) {
	j.needsBudget, a.due, a.decider.refused = true, time.Time{}, nil
}

// admit makes a decision if one is due. It returns an error if the whole step must stop.
func (a *admission) admit(ctx context.Context, jobs []*job) error {
	waiting, request := a.request(jobs)
	if len(waiting) == 0 || a.step.Timer.Now().Before(a.due) {
		return nil
	}
	verdict, err := a.decider.decide(ctx, request)
	if err != nil {
		return a.decisionFailed(ctx, waiting, err)
	}
	a.errs = progress.Errors{}
	d := api.NewDecision(verdict)
	a.step.Result.SetDecision(d)
	if allow(waiting, verdict) {
		a.wait, a.decider.refused = progress.BudgetWait{}, nil
		return nil
	}
	var waits bool
	a.refusal = a.step.Refusal(d)
	if a.due, waits = a.wait.Next(a.step, d); !waits {
		for _, j := range waiting {
			a.rows.EndOverBudget(j.Row, j.cause, j.halfDone)
		}
	}
	return nil
}

// request returns the jobs that wait for a decision, and the request for their runs.
func (a *admission) request(jobs []*job) ([]*job, gate.Request) {
	var waiting []*job
	request := a.step.Request
	request.Patterns, request.Reset, request.Unseen = nil, false, map[string]time.Duration{}
	for _, j := range jobs {
		switch {
		case j.needsBudget && !j.Done():
			waiting = append(waiting, j)
			request.Patterns, request.Reset = append(request.Patterns, j.Name), request.Reset || j.attempt.Reset
		case j.unseen():
			request.Unseen[j.Name] = j.estimate
		}
	}
	return waiting, request
}

// allow lets as many of the jobs start as the verdict has room for, and reports whether there was
// room for any. Only the step's first decision is all or none.
func allow(waiting []*job, v gate.Assessment) (allowed bool) {
	claim := budget.Claim{Committed: v.Committed, Reserve: v.Reserve}
	for i, j := range waiting {
		claim.Estimated = v.Runs[i].Estimate
		if v.Allowed || v.CommittedKnown && budget.Decide(v.Budget, claim).Allowed {
			j.needsBudget, j.allowed, j.estimate, j.due, allowed = false, true, claim.Estimated, time.Time{}, true
			claim.Committed += claim.Estimated
		}
	}
	return allowed
}

// decisionFailed returns an error if the whole step must stop.
func (a *admission) decisionFailed(ctx context.Context, waiting []*job, err error) error {
	if stop := a.step.Timer.Err(ctx); stop != nil {
		return stop
	}
	if missing, ok := errors.AsType[*names.NotFoundError](err); ok {
		if i := slices.IndexFunc(waiting, func(j *job) bool { return j.Name == missing.Pattern }); i >= 0 {
			a.rows.End(waiting[i].Row, result.Failed, gate.WhyDeleted)
			a.decider.refused = nil
			return nil
		}
	}
	a.step.Result.ClearDecision()
	if gate.Denied(err) {
		return err
	}
	if a.due, err = a.step.RetryAfterError(&a.errs, err); err != nil {
		for _, j := range waiting {
			a.rows.End(j.Row, result.Failed, err.Error())
		}
		a.errs = progress.Errors{}
	}
	return nil
}
