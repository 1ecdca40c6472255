package queue

import (
	"context"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/gate"
	"indexgate/internal/state"
)

// Budget reads the budget from the service.
func (q *Queue) Budget(ctx context.Context) (api.Budget, error) {
	svc, err := q.dispatcher.CurrentBudget(ctx)
	if err != nil {
		return api.Budget{}, err
	}
	return q.publicBudget(svc), nil
}

func (q *Queue) publicBudget(svc *state.Service) api.Budget {
	b := svc.Budget(q.dispatcher.DailyCap)
	public := api.Budget{Exhausted: b.Exhausted, DailyCapSeconds: budget.Seconds(q.dispatcher.DailyCap), Day: make([]api.Point, len(svc.Day))}
	if svc.BudgetKnown() {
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
	svc, err := q.db.Service(ctx)
	if err != nil {
		return api.Decision{}, err
	}
	if own := q.dispatcher.DailyCap; own > 0 && (req.Cap == 0 || req.Cap > own) {
		req.Cap = own
	}
	req.Books = &gate.KnownState{
		Committed: svc.Committed + svc.Granted, Used: svc.Ledger.OwnIn(svc.Watch.Last), Peers: svc.Peers,
		Read: func(ctx context.Context) (budget.Budget, error) {
			svc, err := q.dispatcher.CurrentBudget(ctx)
			if err != nil {
				return budget.Budget{}, err
			}
			return svc.Watch.Last, nil
		},
		Costs: func(indexer string) cost.Model {
			r, err := q.db.Records.Get(ctx, indexer)
			if err != nil { // the indexer's history still gives a cost
				return cost.Model{}
			}
			return r.Costs
		},
	}
	assessment, err := q.gate.Decide(ctx, req)
	if err != nil {
		return api.Decision{}, err
	}
	return api.NewDecision(assessment), nil
}
