package waitlist

import (
	"cmp"
	"slices"

	"indexgate/internal/api"
	"indexgate/internal/health"
	"indexgate/internal/report"
	"indexgate/internal/state"
	"indexgate/internal/store"
)

// BasicFacts is the part of the facts that is cheap enough for every tick.
func (v View) BasicFacts(dispatcher health.Dispatcher, records []*state.Record) health.Facts {
	now := dispatcher.Now
	f := health.Facts{
		Dispatcher: dispatcher, Paused: v.Paused,
		Budget: v.Budget(v.Settings.DailyCap), Lockout: v.Watch.Lockout, Committed: v.Committed + v.Granted,
	}
	for _, r := range records {
		waiting := r.Triggers.Waiting()
		if r.Stalled() {
			waiting = r.Triggers.Running()
		}
		if waiting.Count > 0 {
			f.Waiting, f.OldestWait = f.Waiting+1, max(f.OldestWait, now.Sub(waiting.Since()))
		}
	}
	return f
}

// Facts sums up the stored state for package health. A tick and a reader of the queue both use it.
// It also gives the wait of each record's first waiting trigger, or a zero one, since those are costly to work out.
func (v View) Facts(dispatcher health.Dispatcher, records []*state.Record, unreadable []*store.UnreadableError) (health.Facts, []Wait) {
	now := dispatcher.Now
	f, waits := v.BasicFacts(dispatcher, records), make([]Wait, len(records))
	f.Failures, f.Documents = NewestFailures(records, len(records)), FailedDocuments(state.Partial(records))
	for _, item := range unreadable {
		f.Damaged = append(f.Damaged, item.Name)
	}
	for i, r := range records {
		if used := r.UsedToday(f.Budget.Start); used > 0 {
			f.Spenders = append(f.Spenders, report.IndexerSummary{Indexer: r.Name(), Used: used})
		}
		waiting := r.Triggers.Waiting()
		if waiting.Count == 0 {
			continue
		}
		waits[i] = v.Explain(r, waiting.First, now)
		wait, waited := &waits[i], now.Sub(waiting.Since())
		switch {
		case wait.Capped, wait.Hold == api.HoldPaused: // Someone has asked for this.
		case wait.Hold == api.HoldBudget:
			f.Held.Add(r.Name(), wait.Why, waited, wait.Estimate)
		case wait.Hold == api.HoldBackoff:
			f.Retrying.Add(r.Name(), wait.Why, waited, wait.Estimate)
		case waited > health.LateAfter && wait.Hold != api.HoldTurn && wait.Hold != api.HoldGathering:
			f.Late.Add(r.Name(), wait.Why, waited, wait.Estimate)
		}
	}
	slices.SortStableFunc(f.Spenders, func(a, b report.IndexerSummary) int { return cmp.Compare(b.Used, a.Used) })
	f.Forecast = v.forecast(records, now)
	return f, waits
}

// NewestFailures groups by cause the indexers whose triggers have failed most recently, up to a limit.
func NewestFailures(records []*state.Record, limit int) []report.FailureGroup {
	failed := slices.DeleteFunc(slices.Clone(records), func(r *state.Record) bool { return r.Triggers.Failure().Triggers == 0 })
	if len(failed) > limit {
		slices.SortStableFunc(failed, func(a, b *state.Record) int { return b.Triggers.Failure().At.Compare(a.Triggers.Failure().At) })
		failed = failed[:limit]
	}
	indexers := make([]report.IndexerSummary, len(failed))
	for i, r := range failed {
		indexers[i] = report.IndexerSummary{Indexer: r.Name(), Failure: r.Triggers.Failure().Why}
	}
	return report.GroupFailures(indexers)
}

// FailedDocuments leaves out the indexers that have only warnings.
func FailedDocuments(partial []api.Partial) (list []health.FailedDocuments) {
	for _, p := range partial {
		if p.Run.DocumentsFailed == 0 {
			continue
		}
		failed := health.FailedDocuments{Indexer: p.Indexer, Count: p.Run.DocumentsFailed}
		if len(p.Run.Errors) > 0 {
			failed.FirstError = p.Run.Errors[0].Message
		}
		list = append(list, failed)
	}
	return list
}
