package dispatch

import (
	"context"
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/state"
	"indexgate/internal/trigger"
)

// backlogAfter is how long a trigger must have waited for the queue to count as behind.
const backlogAfter = time.Hour

// TickReport is what a tick found, for metrics and notifications. Its news is since the last report.
type TickReport struct {
	// Skipped means that the tick did not complete, as when another holds the lease. The rest is then empty.
	Skipped bool
	// Budget is the last reading, under any daily cap. Its At is zero if there has been none.
	Budget  budget.Budget
	Trouble string // why the budget could not be read
	Refusal string // as state.Refusal gives it
	Paused  bool

	Waiting, Running int           // indexers
	WaitingTriggers  int           // of those that wait
	OldestWait       time.Duration // of any trigger that waits
	Started          int           // by this tick

	Runs           state.RunCounts
	FailedTriggers int
	Failures       []api.Item    // the indexers whose triggers have failed, newest first
	Partial        []api.Partial // the indexers whose runs have left failed documents, newest first
	RanOut         bool          // the budget has just run out
	Cleared        bool          // the last trigger of a backlog has ended
}

// finish makes the report, and gives up the lease in the write that marks its news as told.
func (t *tick) finish(ctx context.Context) (TickReport, error) {
	now, records := t.Now(), t.records()
	report := TickReport{Started: t.started}
	var sum, news state.Totals
	oldestOpen := now.Add(time.Second)
	for _, r := range records {
		if sum.Add(&r.Totals); r.Idle() {
			continue
		}
		waiting := r.Triggers.Waiting()
		for _, g := range [...]trigger.Group{waiting, r.Triggers.Running()} {
			if g.Count > 0 && g.Since().Before(oldestOpen) {
				oldestOpen = g.Since()
			}
		}
		if r.InFlight() {
			report.Running++
		}
		if waiting.Count > 0 {
			report.Waiting, report.WaitingTriggers = report.Waiting+1, report.WaitingTriggers+waiting.Count
			report.OldestWait = max(report.OldestWait, now.Sub(waiting.Since()))
		}
	}
	err := t.change(ctx, func(s *state.Service) {
		news = sum
		news.Subtract(&s.Reported)
		report.Budget, report.Trouble, report.Paused = s.Budget(t.DailyCap), s.Trouble, s.Paused
		spent := report.Budget.Limited && report.Budget.Remaining == 0
		report.RanOut, report.Cleared = spent && !s.Spent, false
		switch {
		case report.Waiting > 0 && (spent || report.OldestWait > backlogAfter):
			s.BacklogAt = now
		case !s.BacklogAt.IsZero() && oldestOpen.After(s.BacklogAt):
			s.BacklogAt, report.Cleared = time.Time{}, true
		}
		s.Spent, s.Reported, s.TickAt, s.Lease = spent, sum, now, state.Lease{}
	})
	if err != nil {
		return TickReport{}, err
	}
	report.Refusal, _ = state.Refusal(records)
	report.Runs, report.FailedTriggers = news.Runs, max(0, news.FailedTriggers)
	if news.Failures > 0 {
		failed := state.Failed(records)
		report.Failures = failed[:min(news.Failures, len(failed))]
	}
	if news.Runs.Partial > 0 {
		partial := slices.DeleteFunc(state.Partial(records), func(p api.Partial) bool { return p.Run.DocumentsFailed == p.Run.FailedEarlier })
		report.Partial = partial[:min(news.Runs.Partial, len(partial))]
	}
	return report, nil
}
