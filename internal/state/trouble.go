package state

import (
	"cmp"
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/health"
	"indexgate/internal/run"
)

// Failed lists the indexers whose triggers stand failed, newest first.
func Failed(records []*Record) []api.Item {
	items := []api.Item{}
	for _, r := range records {
		if f := r.Triggers.Failure(); f.Triggers > 0 {
			_, outcome, _ := r.Triggers.State(f.First) // Its outcome may be forgotten. The failure is not.
			items = append(items, api.Item{
				ID: r.ID(f.First), Indexer: r.Name(), State: api.Failed, Why: f.Why, Run: api.NewRun(outcome.Run),
				Triggers: f.Triggers, Priority: f.Priority, Reset: f.Reset, Since: f.At.Truncate(time.Second),
			})
		}
	}
	slices.SortStableFunc(items, func(a, b api.Item) int { return b.Since.Compare(a.Since) })
	return items
}

// Partial lists the indexers whose last run finished and left failed documents or warnings, newest first.
func Partial(records []*Record) (list []api.Partial) {
	for _, r := range records {
		if last := &r.Recent.Last; last.Cause == run.Finished && last.Failed+last.Warned > 0 && !r.Gone {
			list = append(list, api.Partial{Indexer: r.Name(), Run: *api.NewRun(*last)})
		}
	}
	slices.SortStableFunc(list, func(a, b api.Partial) int { return b.Run.EndedAt.Compare(a.Run.EndedAt) })
	return list
}

// Stalled reports whether triggers were handed to a run that the service has failed to accept. To a
// reader they are still waiting.
func (r *Record) Stalled() bool {
	return r.Work.Errors > 0 && !r.Work.Attempt.Launched() && r.Triggers.Running().Count > 0
}

// Refusal says why requests for single indexers fail, and since when, if no run has been accepted since
// they began to. One indexer that keeps failing beside others that run is no refusal. A refusal that was
// known before keeps its beginning, and lasts until a run is accepted or no request fails any more.
func Refusal(records []*Record, known health.Fault) health.Fault {
	var lastAccepted time.Time
	for _, r := range records {
		accepted := r.LastRun.Start
		if r.Work.Attempt.Launched() {
			accepted = cmp.Or(r.Work.Attempt.SentAt, r.Work.Attempt.Began)
		}
		if accepted.After(lastAccepted) {
			lastAccepted = accepted
		}
	}
	var refusal health.Fault
	if known.Since.After(lastAccepted) && slices.ContainsFunc(records, func(r *Record) bool { return r.Work.Errors > 0 }) {
		refusal = known
	}
	for _, r := range records {
		if w := &r.Work; w.Errors > 1 && w.ErrorsSince.After(lastAccepted) && (refusal.Error == "" || !w.ErrorsSince.After(refusal.Since)) {
			refusal = health.Fault{Error: w.Why, Since: w.ErrorsSince}
		}
	}
	return refusal
}
