package queue

import (
	"context"
	"slices"
	"time"

	"indexgate/internal/policy"
)

const (
	// A reading younger than freshFor is good enough to start a run on. One younger than staleAfter is
	// good enough to leave a trigger waiting on.
	freshFor   = 10 * time.Second
	staleAfter = 10 * time.Minute
)

// shortPath starts the runs of triggers that have just been stored, if the policy allows them now.
// It needs no lease and never reads the fleet; whatever it leaves, for any reason, the tick finishes.
// It brings the receipts' records up to date, and returns the service's record as it last saw it.
func (q *Queue) shortPath(ctx, azure context.Context, receipts []receipt) *service {
	svc, err := q.service.Get(ctx, "")
	if err != nil {
		q.Log.Warn("short path left to the tick", "error", err)
		return &service{}
	}
	d := dispatch{Queue: q, azure: azure, svc: svc, decide: func(s *service, now time.Time, line []policy.Candidate) ([]policy.Start, error) {
		return policy.Arrive(q.situation(s, now), line), nil
	}}
	var hurried []*receipt
	for i := range receipts {
		if r := &receipts[i]; r.hurry && !svc.Paused {
			if _, taken := q.hurrying.LoadOrStore(r.record.Indexer, true); !taken {
				defer q.hurrying.Delete(r.record.Indexer)
				hurried, d.looks = append(hurried, r), append(d.looks, look{record: r.record, status: r.status})
			}
		}
	}
	if len(hurried) == 0 {
		return svc
	}
	if err := d.hurry(ctx); err != nil {
		q.Log.Warn("short path left to the tick", "error", err)
	}
	for i, r := range hurried {
		r.record = d.looks[i].record
	}
	return d.svc
}

func (d *dispatch) hurry(ctx context.Context) error {
	last, now := d.svc.Watch.Last, d.now()
	if age := now.Sub(last.At); age > staleAfter || age > freshFor && !now.Before(last.End) {
		if err := d.refresh(ctx); err != nil {
			return err
		}
	}
	// A run that ended since the last tick must not keep the new trigger waiting for the next.
	d.follow(ctx, func(r *record) bool { return r.Work.Attempt.Launched() })
	return d.start(ctx)
}

// update makes the budget current before runs are granted. A status carries what remains, which
// saves a request.
func (d *dispatch) update(ctx context.Context) error {
	last := d.svc.Watch.Last
	if !last.Limited && d.DailyCap == 0 {
		return nil
	}
	i := slices.IndexFunc(d.looks, func(l look) bool { return l.status != nil && l.status.Runtime != nil && l.status.Runtime.Limited })
	if i >= 0 {
		if later, ok := last.Later(*d.looks[i].status.Runtime); ok {
			d.reading = &later
			return nil
		}
	}
	// A reset cannot be undone, so it goes only by a reading of its own request.
	resets := slices.ContainsFunc(d.looks, func(l look) bool { return l.listed && l.record.owesReset(l.record.issued()) })
	if d.read || !resets && d.now().Sub(last.At) <= freshFor {
		return nil
	}
	return d.refresh(ctx)
}

func (d *dispatch) refresh(ctx context.Context) error {
	svc, err := d.readBudget(ctx, d.azure)
	if err == nil {
		d.svc, d.read = svc, true
	}
	return err
}
