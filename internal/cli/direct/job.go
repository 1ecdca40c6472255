package direct

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/gate"
	"indexgate/internal/run"
)

// quickConflicts is how many 409s in a row are each followed up within seconds. The run behind
// them nearly always shows by then.
const quickConflicts = 15

// job is the attempt on one indexer.
type job struct {
	*result.Row
	attempt  run.Attempt
	estimate time.Duration // of the current run
	due      time.Time     // of the next poll
	// needsBudget means that the job waits for a decision. Allowed is the answer, which holds for the
	// next poll only, since the budget moves on.
	needsBudget, allowed bool

	// guessed marks a full pass of unknown cost, which was first priced at guess. It is held until its wave.
	guessed, held bool
	guess         time.Duration

	lastRun  run.Span
	ran      time.Duration // the total of its runs that have ended
	summary  run.Summary
	halfDone bool

	errs progress.Errors
}

func newJob(x *result.Row, priced gate.PricedRun, reset bool) *job {
	return &job{Row: x, attempt: run.Attempt{Reset: reset}, estimate: priced.Estimate, guess: priced.Estimate, guessed: priced.Guessed, allowed: true}
}

// unseen reports whether the job may be about to spend budget that no status shows yet.
func (j *job) unseen() bool {
	return j.allowed || j.attempt.InFlight() && j.attempt.Phase != run.Running
}

// polled is what came of polling one job.
type polled struct {
	gate.Outcome
	posted bool
	err    error
}

// postDenied reports whether a POST was denied, and so is known to have done nothing.
func (p polled) postDenied() bool {
	return p.posted && gate.Denied(p.err) && p.Attempt.Phase != run.WasReset
}

// poll advances every job that is due. It returns an error if the whole step must stop.
func (f *follower) poll(ctx context.Context) error {
	now := f.step.Timer.Now()
	due := slices.DeleteFunc(f.pending(), func(j *job) bool { return j.held || j.needsBudget || j.due.After(now) })
	results := make([]polled, len(due))
	f.gate.Each(len(due), func(i int) {
		j, p := due[i], &results[i]
		p.Outcome, p.err = f.gate.Advance(ctx, gate.AdvanceRequest{
			Indexer: j.Name, Attempt: j.attempt, Allowed: j.allowed, Watch: f.meter.watch(), Refresh: f.meter.refresh,
			SaveIntent: func(run.Attempt) error { p.posted = true; return ctx.Err() },
		})
		f.meter.observeStatus(p.Status)
	})
	stop := f.step.Timer.Err(ctx)
	for i, j := range due {
		p := results[i]
		if !p.postDenied() {
			j.attempt = p.Attempt
		}
		j.allowed = false
		switch {
		case p.err == nil:
			f.proceed(j, p.Outcome)
		case stop != nil:
		case gate.Denied(p.err):
			stop = p.err
		default:
			f.pollFailed(j, p)
		}
	}
	return stop
}

// pollFailed sets the job's next poll, or gives up on it. A POST that failed may have taken effect
// all the same, which the next poll finds out.
func (f *follower) pollFailed(j *job, p polled) {
	var err error
	if j.due, err = f.step.RetryAfterError(&j.errs, p.err); err == nil && p.posted && j.errs.Faults >= progress.MaxFaults {
		err = p.err
	}
	if err != nil {
		f.rows.EndEarly(j.Row, j.attempt.Launched(), err)
	}
}

// proceed acts on the step that a poll ended with.
func (f *follower) proceed(j *job, out gate.Outcome) {
	if phase := j.attempt.Phase; phase != run.Starting && phase != run.Resetting {
		j.errs = progress.Errors{}
	}
	step := out.Step
	j.summary, j.lastRun, j.ran = j.summary.Add(step), cmp.Or(step.Ran, j.lastRun), j.ran+step.Ran.Length()
	j.Record(j.summary)
	j.RunSeconds = budget.Seconds(j.ran)
	switch {
	case step.Action == run.Done && step.Cause == run.Finished:
		f.rows.EndFinished(j.Row)
	case step.Action == run.Done:
		f.rows.End(j.Row, result.Failed, step.Why)
	case step.Action == run.Wait:
		f.pollLater(j, out.Status, step.IdleAt)
	case step.Action == run.Continue:
		j.halfDone = j.halfDone || step.Cause != run.QuotaRefused
		f.rows.Update(j.Row, step.Cause.Describe())
		f.admission.add(j)
	case j.guessed && j.summary.Cause == "" && j.attempt.Reset && f.waves.first.CommittedKnown: // it missed its wave
		j.held = true
	default:
		f.admission.add(j)
	}
}

// pollLater logs what the job waits for, and sets its next poll.
func (f *follower) pollLater(j *job, status run.Status, idleAt time.Time) {
	a := j.attempt
	pause, doing := run.PollInterval(a.Polls, j.estimate), j.Why
	current, busy := status.InFlight()
	switch {
	case a.Doubted():
		pause, doing = run.PollInterval(a.Polls, 0), run.WhyDoubted
	case a.Phase == run.Running:
		j.DocumentsProcessed, j.DocumentsFailed = j.DocumentsProcessed+current.Processed, j.DocumentsFailed+current.Failed
		doing = fmt.Sprintf("running since %s; expected to take about %s", a.Began.UTC().Format("15:04:05 UTC"), budget.Human(j.estimate))
	case busy:
		doing = "another run is in progress and may miss the latest changes, so ours follows it"
		if !idleAt.IsZero() {
			pause = min(pause, idleAt.Sub(status.At))
		}
	case a.Phase == run.Conflict:
		pause = run.PollInterval(max(min(a.Sent-1, 2), a.Sent-quickConflicts), 0)
		doing = "the service reports a run in progress that does not show yet (HTTP 409)"
	case a.Phase == run.Accepted && f.step.Request.Reset && j.summary.Cause == "":
		doing = "reset, and the service accepted its run"
	case a.Phase == run.Accepted:
		doing = "the service accepted its run"
	}
	f.rows.Update(j.Row, doing)
	j.due = f.step.Timer.NextPoll(pause)
}

// abandon gives a job its outcome when the step stops early.
func (f *follower) abandon(j *job, why error) {
	timedOut, errs, running := errors.Is(why, progress.ErrTimedOut), j.errs, false
	undecided, group := j.needsBudget || j.held, &f.admission.pacing
	if j.held {
		group = &f.waves.pacing
	}
	switch {
	case j.attempt.Phase == run.Starting:
		why = fmt.Errorf("%w; its run was asked for, and may have started", why)
	case j.attempt.Phase == run.Resetting || j.attempt.Phase == run.WasReset:
		why = fmt.Errorf("%w; it may have been reset, and then its next run is a full pass", why)
	case j.attempt.Doubted():
		why = fmt.Errorf("%w; %s", why, run.InDoubt.Describe())
	case undecided && group.errs.Last != nil:
		errs = group.errs
	case undecided && group.waiting && timedOut:
		f.rows.EndOverBudget(j.Row, j.summary.Cause, j.halfDone)
		return
	case j.held:
		why = fmt.Errorf("%w; it was waiting for earlier full passes to end, and nothing was done to it", why)
	case j.attempt.Launched():
		running = true
	case timedOut && j.Why != "":
		why = fmt.Errorf("%w; %s", why, j.Why)
	}
	f.rows.EndEarly(j.Row, running, errs.Explain(why))
}
