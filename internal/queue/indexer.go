package queue

import (
	"context"
	"encoding/json"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/gate"
	"indexgate/internal/run"
	"indexgate/internal/search"
	"indexgate/internal/state"
	"indexgate/internal/waitlist"
)

// serviceMaxAge is how old a copy of the service's record will do for a question about one indexer.
const serviceMaxAge = 30 * time.Second

// Indexer says whether an indexer's data is searchable, and if not, when it will be. An indexer whose
// history is known costs one read of the store. For any other the service is asked, and the answer is kept.
func (q *Queue) Indexer(ctx context.Context, name string) (api.Indexer, error) {
	svc, err := q.db.RecentService(ctx, serviceMaxAge)
	if err != nil {
		return api.Indexer{}, err
	}
	set, err := q.db.Rules(ctx, svc)
	if err != nil {
		return api.Indexer{}, err
	}
	r, err := q.db.Records.Get(ctx, name)
	switch {
	case err != nil:
	case r.Spelling != "" && r.Idle():
		return q.Indexer(ctx, r.Spelling)
	case (!r.Inspected || r.Gone) && r.Idle() && r.Triggers.Failure().Triggers == 0:
		r, err = q.lookUp(ctx, name, svc, listLimit)
	case !r.Inspected && !r.Idle() && !r.Unchecked:
		// Its first trigger has not had its turn yet. If the history cannot be read, the trigger is still worth describing.
		if learned, err := q.lookUp(ctx, name, svc, shortPathLimit); err == nil {
			r = learned
		}
	}
	if err != nil {
		return api.Indexer{}, state.WithRemedy(err)
	}
	return q.describeIndexer(q.dispatcher.ViewOf(svc, set), r)
}

// lookUp reads an indexer's status into its record.
func (q *Queue) lookUp(ctx context.Context, name string, svc *state.Service, limit time.Duration) (*state.Record, error) {
	azure, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var status run.Status
	read := func(azure context.Context, name string) (exists bool, err error) {
		if status, err = q.gate.Search.Status(azure, name); search.NotFound(err) {
			return false, nil
		}
		return true, err
	}
	resolved, err := q.gate.Resolve(azure, gate.Lookup{Patterns: []string{name}, Exists: read, MaxSingleLookups: 1})
	if err != nil {
		return nil, err
	}
	if name = resolved.Names[0]; status.At.IsZero() { // the list has corrected its case
		if r, err := q.db.Records.Get(ctx, name); err != nil || r.Inspected {
			return r, err
		} else if status, err = q.gate.Search.Status(azure, name); err != nil {
			return nil, err
		}
	}
	return q.db.UpdateRecord(ctx, name, func(r *state.Record) error {
		r.Learn(status, svc.Watch)
		return nil
	})
}

func (q *Queue) describeIndexer(v waitlist.View, r *state.Record) (api.Indexer, error) {
	now, success := q.dispatcher.Now(), r.Recent.LastSuccess()
	x := api.Indexer{
		Indexer: r.Name(), State: api.Idle, UsedSeconds: budget.Seconds(r.UsedToday(now)), CheckedAt: r.CheckedAt,
		LastRun: api.NewRun(r.Recent.Last), LastSuccess: api.NewRun(success), RecentRuns: []api.Run{},
	}
	if x.LastSuccess != nil {
		x.UpToDateAsOf = &x.LastSuccess.StartedAt
	}
	for _, o := range r.Triggers.Outcomes() {
		if o.Run.Cause != "" {
			x.RecentRuns = append(x.RecentRuns, *api.NewRun(o.Run))
		}
	}
	var done time.Time
	if running, ok := q.item(v, r, r.Triggers.Running(), now); ok {
		x.State, x.Why, x.Hold, done = running.State, running.Why, running.Hold, v.ExpectedEnd(r, now)
	}
	if waiting, ok := q.item(v, r, r.Triggers.Waiting(), now); ok {
		if x.State == api.Idle {
			x.State, x.Why, x.Hold = waiting.State, waiting.Why, waiting.Hold
		}
		if done = (time.Time{}); waiting.ExpectedAt != nil {
			done = waiting.ExpectedAt.Add(time.Duration(waiting.EstimateSeconds) * time.Second)
		}
	}
	switch failure, last := r.Triggers.Failure(), r.Recent.Last; {
	case x.State != api.Idle:
		x.ExpectedDoneAt = wholeSecond(done)
	case failure.Triggers > 0:
		x.State, x.Why = api.Failed, failure.Why
	case last.Cause == "":
		x.Why = "no trigger waits, and no run of it has ended yet"
	case last.Cause != run.Finished:
		x.Why = "no trigger waits, but the last time " + last.Cause.Describe()
	default:
		x.UpToDate, x.Why = true, withConcerns("no trigger waits, and its last run finished", last)
	}
	var err error
	x.Rules, err = json.Marshal(v.Rules.For(r.Indexer))
	return x, err
}
