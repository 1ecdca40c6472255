package cli

import (
	"context"
	"errors"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/gate"
	"indexgate/internal/names"
)

// askLeave decides on the jobs that need another run, if that is due.
func (f *follower) askLeave(ctx context.Context) error {
	asking, request := f.claim()
	if len(asking) == 0 || f.Clock.Now().Before(f.decideAt) {
		return nil
	}
	verdict, err := f.decide(ctx, f.meter, request, f.refused)
	if err != nil {
		return f.undecidable(ctx, asking, err)
	}
	f.errs, f.refused = streak{}, nil
	d := api.NewDecision(verdict)
	f.result.decided(d)
	if grant(asking, verdict) {
		f.wait = budgetWait{}
		return nil
	}
	var waits bool
	f.refused, f.blockade = &verdict, f.refusal(d)
	if f.decideAt, waits = f.nextDecision(&f.wait, d); !waits {
		for _, j := range asking {
			f.settleShort(j.row, j.cause, j.halfDone)
		}
	}
	return nil
}

// claim returns the jobs that are asking, and their request.
func (f *follower) claim() ([]*job, gate.Request) {
	var asking []*job
	request := f.in.request
	request.Patterns, request.Reset, request.Unseen = nil, false, map[string]time.Duration{}
	for _, j := range f.all {
		switch {
		case j.asking && j.Outcome == "":
			asking = append(asking, j)
			request.Patterns, request.Reset = append(request.Patterns, j.Name), request.Reset || j.attempt.Reset
		case j.unseen():
			request.Unseen[j.Name] = j.estimate
		}
	}
	return asking, request
}

// grant gives leave to as many of the jobs as the verdict has room for, and reports whether any got it.
// They were admitted together; from then on, one that cannot go on does not hold back the rest.
func grant(asking []*job, v gate.Verdict) (granted bool) {
	claim := budget.Claim{Committed: v.Committed, Reserve: v.Reserve}
	for i, j := range asking {
		claim.Estimated = v.Runs[i].Estimate
		if v.Allowed || v.CommittedKnown && budget.Decide(v.Budget, claim).Allowed {
			j.asking, j.allowed, j.estimate, j.due, granted = false, true, claim.Estimated, time.Time{}, true
			claim.Committed += claim.Estimated
		}
	}
	return granted
}

// undecidable handles a decision that failed. It returns an error if the whole step must leave.
func (f *follower) undecidable(ctx context.Context, asking []*job, err error) error {
	if halt := f.halted(ctx); halt != nil {
		return halt
	}
	if missing, ok := errors.AsType[*names.NotFoundError](err); ok {
		for _, j := range asking {
			if j.Name == missing.Pattern {
				f.settle(j.row, failed, gate.WhyDeleted)
				f.refused = nil
				return nil
			}
		}
	}
	f.result.undecided()
	if gate.Denied(err) {
		return err
	}
	if f.decideAt, err = f.endure(&f.errs, err); err != nil {
		for _, j := range asking {
			f.settle(j.row, failed, err.Error())
		}
		f.errs = streak{}
	}
	return nil
}
