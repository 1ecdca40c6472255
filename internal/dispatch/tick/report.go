package tick

import (
	"context"
	"slices"
	"sync"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/dispatch"
	"indexgate/internal/health"
	"indexgate/internal/state"
	"indexgate/internal/trigger"
	"indexgate/internal/waitlist"
)

// Report is what a tick found, for metrics and notifications.
type Report struct {
	// Skipped means that the tick did not complete, as when another holds the lease. The rest is then empty.
	Skipped bool
	// Facts is how things stood at the tick's end. They are worked out at the first call.
	Facts func() health.Facts
	// News and Counts are what has happened since the last report.
	News   health.News
	Counts state.Counts
	// Started is the runs that this tick started, and WaitingTriggers the triggers that it left waiting.
	Started, WaitingTriggers int
}

// finish makes the report, and gives up the lease in the write that marks its news as told.
func (t *tick) finish(ctx context.Context) (Report, error) {
	now, records := t.Now(), dispatch.RecordsOf(t.fleet)
	report := Report{Started: t.RunsStarted}
	var sum, added state.Totals
	var oldestOpen time.Time
	for _, r := range records {
		sum.Add(&r.Totals)
	}
	active := records[:len(t.Items)]
	for _, r := range active {
		waiting := r.Triggers.Waiting()
		report.WaitingTriggers += waiting.Count
		for _, g := range [...]trigger.Group{waiting, r.Triggers.Running()} {
			if g.Count > 0 && (oldestOpen.IsZero() || g.Since().Before(oldestOpen)) {
				oldestOpen = g.Since()
			}
		}
	}
	err := t.change(ctx, func(s *state.Service) {
		added = sum
		added.Subtract(&s.Reported)
		s.Reported, s.Refusal, s.TickAt, s.Lease = sum, state.Refusal(records, s.Refusal), now, state.Lease{}
		facts := t.With(s).BasicFacts(t.ticker.Health(s, now), active)
		report.News, report.Counts = s.Tell(facts, oldestOpen), added.Counts()
		if facts.Outage().State == "" {
			report.Counts.Ticks = 1
		}
		s.Counts.Add(report.Counts)
	})
	if err != nil {
		return Report{}, err
	}
	report.Facts = sync.OnceValue(func() health.Facts {
		facts, _ := t.Facts(t.ticker.Health(t.Service, now), records, t.damaged)
		return facts
	})
	// The totals say how many are new.
	if added.Failures > 0 {
		report.News.Failures = waitlist.NewestFailures(records, added.Failures)
	}
	if added.Runs.Partial > 0 {
		partial := slices.DeleteFunc(state.Partial(records), func(p api.Partial) bool { return p.Run.DocumentsFailed == p.Run.FailedEarlier })
		report.News.Documents = waitlist.FailedDocuments(partial[:min(added.Runs.Partial, len(partial))])
	}
	return report, nil
}
