// Package direct runs indexers against Azure itself, and follows those runs to their end.
package direct

import (
	"cmp"
	"context"
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/cli/view"
	"indexgate/internal/cost"
	"indexgate/internal/gate"
)

// follower gets one finished run of each indexer.
type follower struct {
	step      progress.Step
	rows      *progress.Rows
	gate      gate.Gate
	meter     *meter
	admission *admission
	waves     *waves
	jobs      []*job
	// readAfter is the earliest time for the next reading of the budget.
	readAfter time.Time
}

// Run is the mode run. The first decision allows all the indexers or none, except that full passes of
// unknown cost go in waves. The runs are then followed together.
func Run(ctx context.Context, s progress.Step, g gate.Gate) error {
	m, rows := newMeter(g.Search), progress.NewRows(s)
	first := &decider{gate: g, meter: m}
	d, err := decideFirst(ctx, s, first)
	if err != nil || !d.Allowed {
		return s.StartNothing(d, err)
	}
	s.Result.AddRows(d.Indexers)
	s.Log.Logf("Allowed: %s.", view.Figures(d))
	f := &follower{
		step: s, rows: rows, gate: g, meter: m,
		admission: &admission{step: s, rows: rows, decider: decider{gate: g, meter: m}},
		waves:     &waves{step: s, rows: rows, gate: g, meter: m},
	}
	for i, x := range s.Result.Indexers {
		f.jobs = append(f.jobs, newJob(x, first.last.Runs[i], s.Request.Reset))
	}
	f.waves.begin(f.jobs, *first.last)
	err = f.follow(ctx)
	for _, j := range f.pending() {
		f.abandon(j, err)
	}
	return rows.Conclude(err, cmp.Or(f.waves.refusal, f.admission.refusal))
}

// decideFirst makes the decision that lets the step start, once it has settled. A decision from before
// that would miss the runs that others start meanwhile. But a wrong name or a low budget should not have
// to wait, so an early decision, which reads only the indexers named, tells whether waiting is of any use.
func decideFirst(ctx context.Context, s progress.Step, first *decider) (api.Decision, error) {
	request := s.Request
	request.InWaves = true
	settle := func() error {
		if left := s.SettleLeft(); left > 0 {
			s.Log.Logf("Waiting %s before the first run, so that Azure does not process the newest documents twice (see the input settle).", budget.Human(left))
		}
		return s.Timer.SleepUntil(ctx, s.Timer.Began.Add(s.Settle))
	}
	if s.Settle > 0 {
		early, namedOnly := s, request
		early.OnLow, namedOnly.Reset = progress.Fail, false
		namedOnly.Books = &gate.KnownState{
			Costs: func(string) cost.Model { return cost.Model{} },
			Read: func(ctx context.Context) (budget.Budget, error) {
				stats, err := first.gate.Search.Stats(ctx)
				return stats.Budget, err
			},
		}
		d, err := early.Decide(ctx, Decider(first.gate, namedOnly))
		if err == nil && d.Allowed {
			err = settle()
		}
		if err != nil {
			return d, err
		}
	}
	d, err := s.Decide(ctx, first.on(request))
	if err == nil && d.Allowed {
		err = settle()
	}
	return d, err
}

// pending returns the jobs that have no outcome yet.
func (f *follower) pending() []*job { return slices.DeleteFunc(slices.Clone(f.jobs), (*job).Done) }

// follow returns nil when every job has its outcome, or else the reason why the step must stop.
func (f *follower) follow(ctx context.Context) error {
	for {
		f.meter.expect(f.ownRuns())
		f.readBudget(ctx)
		err := f.poll(ctx)
		f.endStarted()
		if err == nil {
			err = f.admission.admit(ctx, f.jobs)
		}
		if err == nil {
			err = f.waves.next(ctx, f.jobs)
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

// endStarted ends the jobs whose runs the service has accepted, if the step does not wait for completion.
// While passes are held it follows them all the same, since those passes depend on what they cost.
func (f *follower) endStarted() {
	if f.step.WaitForCompletion || len(heldJobs(f.jobs)) > 0 {
		return
	}
	for _, j := range f.pending() {
		if j.attempt.Launched() {
			f.rows.End(j.Row, result.Started, "the service accepted its run")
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
		switch {
		case j.held:
			wakes = append(wakes, f.waves.due)
		case j.needsBudget:
			wakes = append(wakes, f.admission.due)
		default:
			wakes = append(wakes, j.due)
		}
	}
	return slices.MinFunc(wakes, time.Time.Compare)
}
