package remote

import (
	"context"
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/run"
)

// settlingPoll is the longest pause while a trigger settles, since its run is about to start.
const settlingPoll = 4 * time.Second

// follower follows the triggers that the function has accepted.
type follower struct {
	step     progress.Step
	rows     *progress.Rows
	function *api.Client
	triggers []*followed
	outputs  decisionOutputs

	polls int // since a trigger last changed
	errs  progress.Errors
}

// followed is one trigger and its row.
type followed struct {
	*result.Row
	last api.Trigger
	// expectedStart is the last start that the function expected within the timeout.
	expectedStart time.Time
}

func ids(triggers []*followed) []string {
	list := make([]string, len(triggers))
	for i, t := range triggers {
		list[i] = t.Trigger
	}
	return list
}

// pending returns the triggers that have no outcome yet.
func (f *follower) pending() []*followed {
	return slices.DeleteFunc(slices.Clone(f.triggers), (*followed).Done)
}

// waiting returns the pending triggers that have one of the holds, or any hold if none is given.
func (f *follower) waiting(holds ...api.Hold) []*followed {
	return slices.DeleteFunc(f.pending(), func(t *followed) bool {
		return t.last.State != api.Waiting || len(holds) > 0 && !slices.Contains(holds, t.last.Hold)
	})
}

// follow returns nil when every trigger has its outcome, or else the reason why the step must stop.
func (f *follower) follow(ctx context.Context) error {
	err := f.applyOnLow(ctx)
	for len(f.pending()) > 0 {
		if err := f.pause(ctx, err); err != nil {
			return err
		}
		var found []api.Trigger
		pending := f.pending()
		if found, err = f.function.Find(ctx, ids(pending)); err == nil {
			f.update(pending, found)
			f.rows.Heartbeat()
			err = f.applyOnLow(ctx)
		}
	}
	return nil
}

// pause waits for the next poll, after one that ended with err. A poll of the function costs no Azure
// request, and the function learns of a run's end once a minute, so polls are at most a minute apart.
func (f *follower) pause(ctx context.Context, err error) error {
	if stop := f.step.Timer.Err(ctx); stop != nil {
		return stop
	}
	pause := run.PollInterval(f.polls, 0)
	if len(f.waiting(api.HoldSettling)) > 0 {
		pause = min(pause, settlingPoll)
	}
	next := f.step.Timer.NextPoll(pause)
	f.polls++
	if err == nil {
		f.errs = progress.Errors{}
	} else if next, err = f.step.RetryAfterError(&f.errs, err); err != nil {
		return err
	}
	return f.step.Timer.SleepUntil(ctx, next)
}

// update takes in what the function says of the triggers, and gives those that have ended their outcome.
func (f *follower) update(triggers []*followed, found []api.Trigger) {
	for i, t := range triggers[:min(len(triggers), len(found))] {
		now := found[i]
		if now.State != t.last.State || now.Hold != t.last.Hold {
			f.polls = 0
		}
		// The reason for a wait holds figures that change at every poll, so it is logged once for each hold.
		if now.State == api.Running || now.State == api.Waiting && now.Hold != t.last.Hold {
			f.rows.Update(t.Row, now.Why)
		}
		t.last = now
		if now.EstimateSeconds > 0 {
			t.EstimatedSeconds = now.EstimateSeconds
		}
		if r := now.Run; r != nil {
			t.Record(r.Summary())
			if !r.StartedAt.IsZero() && r.EndedAt.After(r.StartedAt) {
				t.RunSeconds = budget.Seconds(r.EndedAt.Sub(r.StartedAt))
			}
		}
		switch {
		case now.State == api.Succeeded:
			f.rows.EndFinished(t.Row)
		case now.State == api.Failed:
			f.rows.End(t.Row, result.Failed, now.Why)
		case now.State == api.Cancelled:
			f.rows.End(t.Row, result.Failed, "someone cancelled its trigger")
		case now.State == api.Running && !f.step.WaitForCompletion:
			f.rows.End(t.Row, result.Started, "the service accepted its run")
		}
	}
}
