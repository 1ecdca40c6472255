package queue

import (
	"cmp"
	"context"
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/gate"
	"indexgate/internal/run"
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
	svc, err := q.service.Get(ctx, "")
	if err != nil {
		return Overview{}, err
	}
	records, err := q.allRecords(ctx)
	if err != nil {
		return Overview{}, err
	}
	now := q.now()
	o := Overview{Now: now, TickEvery: q.TickEvery, Budget: q.publicBudget(svc), Reading: svc.budget(q.DailyCap), Lockout: svc.Watch.Lockout, Queue: api.Queue{
		Paused: svc.Paused, Trouble: svc.Trouble, LastTickAt: svc.TickAt.Truncate(time.Second),
		Waiting: []api.Item{}, Running: []api.Item{}, Failed: []api.Item{}, Unrouted: svc.Routing.public(),
	}}
	for _, r := range records {
		if item, ok := q.item(svc, r, false, now); ok {
			o.Queue.Waiting = append(o.Queue.Waiting, item)
		}
		if item, ok := q.item(svc, r, true, now); ok {
			o.Queue.Running = append(o.Queue.Running, item)
		}
		if r.Failure.Triggers > 0 {
			o.Queue.Failed = append(o.Queue.Failed, q.failedItem(svc, r, now))
		}
		if r.Used.Used > 0 && r.Used.Start.Equal(o.Reading.Start) {
			o.Spenders = append(o.Spenders, Spender{r.Indexer, r.Used.Used})
		}
	}
	slices.SortStableFunc(o.Queue.Waiting, func(a, b api.Item) int { return a.Since.Compare(b.Since) })
	slices.SortStableFunc(o.Queue.Running, func(a, b api.Item) int { return a.Since.Compare(b.Since) })
	slices.SortStableFunc(o.Queue.Failed, func(a, b api.Item) int { return b.Since.Compare(a.Since) })
	slices.SortStableFunc(o.Spenders, func(a, b Spender) int { return cmp.Compare(b.Used, a.Used) })
	return o, nil
}

// item sums up the record's triggers that are in flight, or those that wait.
func (q *Queue) item(svc *service, r *record, inFlight bool, now time.Time) (api.Item, bool) {
	since, ok := r.oldest(inFlight)
	if !ok {
		return api.Item{}, false
	}
	item := api.Item{Since: since.Truncate(time.Second)}
	var first sequence
	for id := range laneCount {
		l := &r.Lanes[id]
		after, through := l.Taken, l.Issued
		if inFlight {
			after, through = l.Settled, l.Taken
		}
		if n := r.live(id, after, through); n > 0 {
			if item.Triggers == 0 || id.priority() > item.Priority {
				first, item.Priority = sequenceOf(id, r.Cancelled.next(id, after)), id.priority()
			}
			item.Triggers, item.Reset = item.Triggers+n, item.Reset || id.resets()
		}
	}
	if inFlight {
		item.Since = r.Work.Grant.At.Truncate(time.Second)
	}
	item.Trigger, _ = q.describe(svc, r, first, now) // a live trigger is neither unknown nor forgotten
	return item, true
}

func (q *Queue) failedItem(svc *service, r *record, now time.Time) api.Item {
	f := r.Failure
	trigger, _ := q.describe(svc, r, f.First, now) // its outcome may be forgotten; the failure is not
	trigger.State, trigger.Why = api.Failed, f.Why
	return api.Item{Trigger: trigger, Triggers: f.Triggers, Priority: f.Priority, Reset: f.Reset, Since: f.At.Truncate(time.Second)}
}

// Budget reads the budget from the service.
func (q *Queue) Budget(ctx context.Context) (api.Budget, error) {
	svc, err := q.glance(ctx)
	if err != nil {
		return api.Budget{}, err
	}
	return q.publicBudget(svc), nil
}

func (q *Queue) publicBudget(svc *service) api.Budget {
	b := svc.budget(q.DailyCap)
	public := api.Budget{Exhausted: b.Exhausted, DailyCapSeconds: budget.Seconds(q.DailyCap), Day: make([]api.Point, len(svc.Day))}
	if svc.known() {
		public.Figures = api.NewFigures(b)
		public.CommittedSeconds = new(budget.Seconds(svc.Committed + svc.Granted))
	}
	for i, p := range svc.Day {
		public.Day[i] = api.Point{At: b.Start.Add(time.Duration(p[0]) * time.Second), UsedSeconds: p[1]}
	}
	return public
}

// Check makes the Action's decision, with the queue's own books for the runs in flight. It reserves nothing.
func (q *Queue) Check(ctx context.Context, req gate.Request) (api.Decision, error) {
	svc, err := q.service.Get(ctx, "")
	if err != nil {
		return api.Decision{}, err
	}
	if q.DailyCap > 0 && (req.Cap == 0 || req.Cap > q.DailyCap) {
		req.Cap = q.DailyCap
	}
	req.Books = &gate.Books{
		Committed: svc.Committed + svc.Granted, Used: svc.Ledger.OwnIn(svc.Watch.Last), Peers: run.Peers{Usual: svc.FleetMedian},
		Read: func(ctx context.Context) (budget.Budget, error) {
			svc, err := q.glance(ctx)
			if err != nil {
				return budget.Budget{}, err
			}
			return svc.Watch.Last, nil
		},
		Costs: func(indexer string) run.Costs {
			r, err := q.records.Get(ctx, indexer)
			if err != nil { // the indexer's history still gives a cost
				return run.Costs{}
			}
			return r.Costs
		},
	}
	verdict, err := q.Gate.Decide(ctx, req)
	if err != nil {
		return api.Decision{}, err
	}
	return api.NewDecision(verdict), nil
}
