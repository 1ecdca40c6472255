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
	// last is the last decision on the same request, if any. Deciding again after a refusal is cheaper.
	last *gate.Assessment
}

func (d *decider) decide(ctx context.Context, request gate.Request) (assessment gate.Assessment, err error) {
	if d.last == nil || d.last.Allowed {
		assessment, err = d.gate.Decide(ctx, request)
	} else {
		assessment, err = d.gate.Reconsider(ctx, request, *d.last)
	}
	if err != nil {
		return assessment, err
	}
	d.meter.observe(assessment.Reading)
	d.last = &assessment
	return assessment, nil
}

func (d *decider) on(request gate.Request) progress.Decider {
	return func(ctx context.Context) (api.Decision, error) {
		assessment, err := d.decide(ctx, request)
		return api.NewDecision(assessment), err
	}
}

// pacing times the decisions on a group of waiting jobs, after a refusal or an error.
type pacing struct {
	step    progress.Step
	rows    *progress.Rows
	due     time.Time // of the next decision
	wait    progress.BudgetWait
	waiting bool // for the budget
	errs    progress.Errors
	refusal string // the last refusal, in words
}

// refuse applies on-low to jobs that a decision has refused.
func (p *pacing) refuse(jobs []*job, d api.Decision) {
	p.refusal = p.step.Refusal(d)
	if p.due, p.waiting = p.wait.Next(p.step, d); !p.waiting {
		for _, j := range jobs {
			p.rows.EndOverBudget(j.Row, j.summary.Cause, j.halfDone)
		}
	}
}

// failed handles a decision that could not be made. It returns an error if the whole step must stop.
func (p *pacing) failed(ctx context.Context, jobs []*job, err error) error {
	if stop := p.step.Timer.Err(ctx); stop != nil {
		return stop
	}
	p.step.Result.ClearDecision()
	if gate.Denied(err) {
		return err
	}
	if p.due, err = p.step.RetryAfterError(&p.errs, err); err != nil {
		for _, j := range jobs {
			p.rows.End(j.Row, result.Failed, err.Error())
		}
		p.errs = progress.Errors{}
	}
	return nil
}

// admission decides, all together, on the jobs that need the budget for another run.
type admission struct {
	pacing
	decider decider
}

// add has the job wait for the next decision, and makes that decision due now.
func (a *admission) add(j *job) {
	j.needsBudget, a.due, a.decider.last = true, time.Time{}, nil
}

// admit makes a decision if one is due. It returns an error if the whole step must stop.
func (a *admission) admit(ctx context.Context, jobs []*job) error {
	waiting, request := a.request(jobs)
	if len(waiting) == 0 || a.step.Timer.Now().Before(a.due) {
		return nil
	}
	assessment, err := a.decider.decide(ctx, request)
	if missing, ok := errors.AsType[*names.NotFoundError](err); ok {
		if i := slices.IndexFunc(waiting, func(j *job) bool { return j.Name == missing.Pattern }); i >= 0 {
			a.rows.End(waiting[i].Row, result.Failed, gate.WhyDeleted)
			a.decider.last = nil
			return nil
		}
	}
	if err != nil {
		return a.failed(ctx, waiting, err)
	}
	a.errs = progress.Errors{}
	d := api.NewDecision(assessment)
	a.step.Result.SetDecision(d)
	if allow(waiting, assessment) {
		a.wait, a.waiting, a.decider.last = progress.BudgetWait{}, false, nil
	} else {
		a.refuse(waiting, d)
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

// allow lets as many of the jobs start as the assessment has room for, and reports whether there was
// room for any. Only the step's first decision is all or none.
func allow(waiting []*job, v gate.Assessment) (allowed bool) {
	claim := budget.Claim{Committed: v.Committed + v.Extra, Reserve: v.Reserve}
	for i, j := range waiting {
		claim.Estimated = v.Runs[i].Estimate
		if v.Allowed || v.CommittedKnown && budget.Decide(v.Budget, claim).Allowed {
			j.needsBudget, j.allowed, j.estimate, j.due, allowed = false, true, claim.Estimated, time.Time{}, true
			claim.Committed += claim.Estimated
		}
	}
	return allowed
}
