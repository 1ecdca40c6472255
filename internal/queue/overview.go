package queue

import (
	"context"
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/health"
	"indexgate/internal/state"
	"indexgate/internal/trigger"
	"indexgate/internal/waitlist"
	"indexgate/internal/web"
)

// Overview is the state of the queue as the store has it.
type Overview struct {
	Queue  api.Queue
	Budget api.Budget
	// Facts is what Queue.Health was made from.
	Facts health.Facts
	// Indexers is the names of all that have a record.
	Indexers []string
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
	facts, waits := v.Facts(q.ticker.Health(v.Service, now), records, unreadable)
	o := Overview{Budget: q.publicBudget(v.Service), Facts: facts}
	o.Queue = api.Queue{
		Health: new(health.Assess(o.Facts)), Paused: v.Paused, LastTickAt: v.TickAt.Truncate(time.Second),
		Trouble: v.ReadError, TroubleSince: v.ReadErrorSince.Truncate(time.Second),
		Refusal: v.Refusal.Error, RefusalSince: v.Refusal.Since.Truncate(time.Second),
		Waiting: make([]api.Item, 0, o.Facts.Waiting), Running: []api.Item{}, Failed: state.Failed(records), Partial: state.Partial(records), Unrouted: unrouted(v.Routing),
	}
	for _, item := range unreadable {
		o.Queue.Damaged = append(o.Queue.Damaged, api.Damaged{Indexer: item.Name, Why: web.Excerpt(state.WithRemedy(item).Error())})
	}
	for i, r := range records {
		waiting := r.Triggers.Waiting()
		switch taken, ok := q.item(v, r, r.Triggers.Running(), now); {
		case r.Stalled():
			taken.Triggers += waiting.Count
			o.Queue.Waiting = append(o.Queue.Waiting, taken)
		case ok:
			taken.Since, taken.Reset = r.Work.Grant.At.Truncate(time.Second), r.Work.Grant.Reset
			o.Queue.Running = append(o.Queue.Running, taken)
		}
		if waiting.Count > 0 && !r.Stalled() {
			o.Queue.Waiting = append(o.Queue.Waiting, itemOf(describeWaiting(r, waiting.First, waits[i]), waiting))
		}
		if r.Spelling == "" || !r.Idle() {
			o.Indexers = append(o.Indexers, r.Name())
		}
	}
	slices.SortStableFunc(o.Queue.Waiting, func(a, b api.Item) int { return a.Since.Compare(b.Since) })
	slices.SortStableFunc(o.Queue.Running, func(a, b api.Item) int { return a.Since.Compare(b.Since) })
	return o, nil
}

// Facts is an overview without its lists, and with the counts of all ticks so far.
func (q *Queue) Facts(ctx context.Context) (health.Facts, state.Counts, error) {
	v, err := q.dispatcher.View(ctx)
	if err != nil {
		return health.Facts{}, state.Counts{}, err
	}
	records, unreadable, err := q.db.Records.List(ctx)
	if err != nil {
		return health.Facts{}, state.Counts{}, err
	}
	facts, _ := v.Facts(q.ticker.Health(v.Service, q.dispatcher.Now()), records, unreadable)
	return facts, v.Counts, nil
}

// DispatcherHealth is the part of an overview's facts that one read of the store gives.
func (q *Queue) DispatcherHealth(ctx context.Context) (health.Dispatcher, error) {
	svc, err := q.db.Service(ctx)
	if err != nil {
		return health.Dispatcher{}, err
	}
	return q.ticker.Health(svc, q.dispatcher.Now()), nil
}

// item describes a group of the record's triggers by the first of them in line. It reports false for an empty group.
func (q *Queue) item(v waitlist.View, r *state.Record, g trigger.Group, now time.Time) (api.Item, bool) {
	if g.Count == 0 {
		return api.Item{}, false
	}
	first, _ := q.describe(v, r, g.First, now) // A live trigger is neither unknown nor forgotten.
	return itemOf(first, g), true
}

func itemOf(first api.Trigger, g trigger.Group) api.Item {
	return api.Item{Trigger: first, Triggers: g.Count, Priority: g.Priority, Reset: g.Reset, Since: g.Since().Truncate(time.Second)}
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
