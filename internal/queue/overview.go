package queue

import (
	"cmp"
	"context"
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/dispatch"
	"indexgate/internal/state"
	"indexgate/internal/trigger"
	"indexgate/internal/web"
)

// Overview is the state of the queue as the store has it.
type Overview struct {
	// Now is the service's time, which all the other times are on.
	Now time.Time
	// TickEvery is as in Options.
	TickEvery time.Duration

	Queue  api.Queue
	Budget api.Budget
	// Reading is the last reading, under any daily cap. Its At is zero if there has been none.
	Reading budget.Budget
	Lockout budget.Lockout
	// Spenders is the indexers that the queue has looked at in this window, most runtime first.
	Spenders []Spender
}

// Spender is an indexer's runtime in this window, as of the last look at it.
type Spender struct {
	Indexer string
	Used    time.Duration
}

// Overview reads the store, and makes no request to the search service.
func (q *Queue) Overview(ctx context.Context) (Overview, error) {
	v, err := q.dispatcher.View(ctx)
	if err != nil {
		return Overview{}, err
	}
	records, unreadable, err := q.db.Records.List(ctx)
	if err != nil {
		return Overview{}, err
	}
	now := q.dispatcher.Now()
	o := Overview{Now: now, TickEvery: q.dispatcher.TickEvery, Budget: q.publicBudget(v.Service), Reading: v.Budget(q.dispatcher.DailyCap), Lockout: v.Watch.Lockout}
	o.Queue = api.Queue{
		Paused: v.Paused, Trouble: v.Trouble, TroubleSince: v.TroubleSince.Truncate(time.Second), LastTickAt: v.TickAt.Truncate(time.Second),
		Waiting: []api.Item{}, Running: []api.Item{}, Failed: state.Failed(records), Partial: state.Partial(records), Unrouted: unrouted(v.Routing),
	}
	o.Queue.Refusal, o.Queue.RefusalSince = state.Refusal(records)
	for _, item := range unreadable {
		o.Queue.Damaged = append(o.Queue.Damaged, api.Damaged{Indexer: item.Name, Why: web.Excerpt(state.WithRemedy(item).Error())})
	}
	for _, r := range records {
		if item, ok := q.item(v, r, r.Triggers.Waiting(), now); ok {
			o.Queue.Waiting = append(o.Queue.Waiting, item)
		}
		if item, ok := q.item(v, r, r.Triggers.Running(), now); ok {
			item.Since, item.Reset = r.Work.Grant.At.Truncate(time.Second), r.Work.Grant.Reset
			o.Queue.Running = append(o.Queue.Running, item)
		}
		if used := r.UsedToday(o.Reading.Start); used > 0 {
			o.Spenders = append(o.Spenders, Spender{r.Name(), used})
		}
	}
	slices.SortStableFunc(o.Queue.Waiting, func(a, b api.Item) int { return a.Since.Compare(b.Since) })
	slices.SortStableFunc(o.Queue.Running, func(a, b api.Item) int { return a.Since.Compare(b.Since) })
	slices.SortStableFunc(o.Spenders, func(a, b Spender) int { return cmp.Compare(b.Used, a.Used) })
	return o, nil
}

// item describes a group of the record's triggers by the first of them in line. It reports false for an empty group.
func (q *Queue) item(v dispatch.View, r *state.Record, g trigger.Group, now time.Time) (api.Item, bool) {
	if g.Count == 0 {
		return api.Item{}, false
	}
	first, _ := q.describe(v, r, g.First, now) // A live trigger is neither unknown nor forgotten.
	return api.Item{Trigger: first, Triggers: g.Count, Priority: g.Priority, Reset: g.Reset, Since: g.Since().Truncate(time.Second)}, true
}

func unrouted(r state.Routing) []api.Unrouted {
	list := make([]api.Unrouted, 0, len(r.Unrouted))
	for _, u := range slices.Backward(r.Unrouted) {
		list = append(list, api.Unrouted{
			Container: u.Container, Folder: u.Folder(), Events: u.Events, LastAt: u.LastAt,
			Why: "no enabled indexer has a data source that covers it; one that is added or enabled is triggered",
		})
	}
	return list
}
