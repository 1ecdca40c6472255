package dispatch

import (
	"cmp"
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/health"
	"indexgate/internal/report"
	"indexgate/internal/state"
	"indexgate/internal/store"
	"indexgate/internal/web"
)

// failedTick is a tick of this process that the store did not let finish.
type failedTick struct {
	at  time.Time
	err error
}

// Health gives the facts that say whether the dispatcher can do its work.
func (d *Dispatcher) Health(s *state.Service, now time.Time) health.Dispatcher {
	h := health.Dispatcher{
		Now: now, LastTickAt: s.TickAt, TickEvery: d.TickEvery, Uptime: d.DB.Clock.Now().Sub(d.startedAt),
		Unreadable: health.Fault{Error: s.Trouble, Since: s.TroubleSince}, Refused: s.Refusal,
	}
	if failed := d.failedTick.Load(); failed != nil && !failed.at.Before(s.TickAt) {
		h.TickError = web.Excerpt(failed.err.Error())
	}
	return h
}

// basicFacts is the part of the facts that is cheap enough for every tick.
func (d *Dispatcher) basicFacts(s *state.Service, records []*state.Record, now time.Time) health.Facts {
	f := health.Facts{
		Dispatcher: d.Health(s, now), Paused: s.Paused,
		Budget: s.Budget(d.DailyCap), Lockout: s.Watch.Lockout, Committed: s.Committed + s.Granted,
	}
	for _, r := range records {
		if waiting := r.Triggers.Waiting(); waiting.Count > 0 {
			f.Waiting, f.OldestWait = f.Waiting+1, max(f.OldestWait, now.Sub(waiting.Since()))
		}
	}
	return f
}

// Facts sums up the stored state for package health. A tick and a reader of the queue both use it.
// It also gives the wait of each record's first waiting trigger, or a zero one, since those are costly to work out.
func (d *Dispatcher) Facts(v View, records []*state.Record, unreadable []*store.UnreadableError, now time.Time) (health.Facts, []Wait) {
	f, waits := d.basicFacts(v.Service, records, now), make([]Wait, len(records))
	f.Failures, f.Documents = newestFailures(records, len(records)), failedDocuments(state.Partial(records))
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
		waits[i] = d.Explain(v, r, waiting.First, now)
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
	f.Forecast = d.forecast(v, records, now)
	return f, waits
}

// newestFailures groups by cause the indexers whose triggers have failed most recently, up to a limit.
func newestFailures(records []*state.Record, limit int) []report.FailureGroup {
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

// failedDocuments leaves out the indexers that have only warnings.
func failedDocuments(partial []api.Partial) (list []health.FailedDocuments) {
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
