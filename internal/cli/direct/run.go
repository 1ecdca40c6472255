// Package direct runs indexers against Azure itself, and follows those runs to their end.
package direct

import (
	"context"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/cli/view"
	"indexgate/internal/gate"
)

// follower gets one finished run of each indexer.
type follower struct {
	step      progress.Step
	rows      *progress.Rows
	gate      gate.Gate
	meter     *meter
	admission *admission
	jobs      []*job
	// readAfter is the earliest time for the next reading of the budget.
	readAfter time.Time
}

// Run is the mode run. All the indexers are allowed or none is, and then they are followed together.
func Run(ctx context.Context, s progress.Step, g gate.Gate) error {
	m, rows := newMeter(g.Search), progress.NewRows(s)
	a := &admission{step: s, rows: rows, decider: decider{gate: g, meter: m}}
	d, err := s.Decide(ctx, a.decider.on(s.Request))
	s.Result.AddRows(d.Indexers)
	if err != nil || !d.Allowed {
		for _, x := range s.Result.Indexers {
			x.Outcome, x.Why = result.Blocked, "nothing was started"
		}
		if err != nil {
			return err
		}
		return s.Block(s.Refusal(d))
	}
	s.Log.Logf("Allowed: %s.", view.Figures(d))
	f := &follower{step: s, rows: rows, gate: g, meter: m, admission: a}
	for _, x := range s.Result.Indexers {
		f.jobs = append(f.jobs, newJob(x, s.Request.Reset))
	}
	err = f.follow(ctx)
	for _, j := range f.pending() {
		f.abandon(j, err)
	}
	return rows.Conclude(err, a.refusal)
}

// pending returns the jobs that have no outcome yet.
func (f *follower) pending() []*job { return slices.DeleteFunc(slices.Clone(f.jobs), (*job).Done) }

// follow returns nil when every job has its outcome, or else the reason why the step must stop.
func (f *follower) follow(ctx context.Context) error {
	for {
		f.meter.expect(f.ownRuns())
		f.readBudget(ctx)
		err := f.poll(ctx)
		if err == nil {
			err = f.admission.admit(ctx, f.jobs)
		}
		if err != nil || len(f.pending()) == 0 {
			return err
		}
		f.rows.Heartbeat()
		if err := f.step.Timer.SleepUntil(ctx, f.nextWake()); err != nil {
			return err
		}
	}
}

// ownRuns sums the step's runs that are in flight or ended lately.
func (f *follower) ownRuns() budget.OwnRuns {
	own := budget.OwnRuns{At: f.gate.Search.Now()}
	for _, j := range f.jobs {
		j.attempt.CountOwn(&own, j.lastRun, f.meter.watch().Last.RunLimit())
	}
	return own
}

// readingDue returns when the meter needs a reading, or false if no run of ours depends on one.
func (f *follower) readingDue() (time.Time, bool) {
	due := f.step.Timer.Now().Add(f.meter.untilDue())
	if due.Before(f.readAfter) {
		due = f.readAfter
	}
	return due, slices.ContainsFunc(f.jobs, func(j *job) bool { return !j.Done() && j.attempt.InFlight() })
}

// readBudget takes the readings around the window's end. A reading that fails only weakens the
// evidence, so it does not stop the step.
func (f *follower) readBudget(ctx context.Context) {
	if due, needed := f.readingDue(); !needed || due.After(f.step.Timer.Now()) {
		return
	}
	pause := progress.ClockMargin
	if _, err := f.meter.refresh(ctx); err != nil && ctx.Err() == nil {
		f.step.Log.Logf("%v", err)
		pause = max(time.Minute, progress.RetryAfter(err))
	}
	f.readAfter = f.step.Timer.Now().Add(pause)
}

func (f *follower) nextWake() time.Time {
	wakes := []time.Time{f.step.Timer.Deadline()}
	if due, needed := f.readingDue(); needed {
		wakes = append(wakes, due)
	}
	for _, j := range f.pending() {
		if j.needsBudget {
			wakes = append(wakes, f.admission.due)
		} else {
			wakes = append(wakes, j.due)
		}
	}
	return slices.MinFunc(wakes, time.Time.Compare)
}
