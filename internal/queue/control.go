package queue

import (
	"context"
	"errors"
	"slices"

	"indexgate/internal/api"
	"indexgate/internal/names"
	"indexgate/internal/store"
)

// SetPaused stops or resumes the starting of runs. Triggers are accepted, and runs followed, all the same.
func (q *Queue) SetPaused(ctx context.Context, paused bool) error {
	_, err := q.service.Update(ctx, "", func(s *service) error {
		s.Paused = paused
		return nil
	})
	return err
}

// Retry makes one new trigger for each matching indexer whose triggers failed, with their priority
// and any reset that they never got. No patterns match all.
func (q *Queue) Retry(ctx context.Context, patterns []string) ([]api.Trigger, error) {
	records, err := q.matching(ctx, patterns)
	if err != nil {
		return nil, err
	}
	var orders []order
	for _, r := range records {
		if f := r.Failure; f.Triggers > 0 {
			orders = append(orders, order{indexer: r.Indexer, lane: laneFor(f.Priority, f.Reset), also: func(r *record) error {
				if r.Failure.First != f.First { // a racing retry has seen to it, and must not reset twice
					return store.ErrUnchanged
				}
				r.Failure = failure{}
				return nil
			}})
		}
	}
	azure, cancel := context.WithTimeout(ctx, shortPathLimit)
	defer cancel()
	return q.accept(ctx, azure, orders)
}

// CancelAll cancels every trigger of the matching indexers that has not ended, and takes them off
// the list of failures.
func (q *Queue) CancelAll(ctx context.Context, patterns []string) (api.Cancellation, error) {
	result := api.Cancellation{Indexers: []string{}}
	records, err := q.matching(ctx, patterns)
	if err != nil {
		return result, err
	}
	records = slices.DeleteFunc(records, func(r *record) bool { return r.waiting()+r.inFlight()+r.Failure.Triggers == 0 })
	counts := make([]int, len(records))
	err = q.each(len(records), func(i int) error {
		_, err := q.records.Update(ctx, records[i].Indexer, func(r *record) error {
			if !r.Stored() {
				return store.ErrUnchanged
			}
			counts[i], r.Failure = r.waiting()+r.inFlight(), failure{}
			for id, l := range r.Lanes {
				if l.Issued > l.Settled {
					r.cancel(span{laneID(id), l.Settled + 1, l.Issued})
				}
			}
			return nil
		})
		return err
	})
	for i, r := range records {
		result.Cancelled, result.Indexers = result.Cancelled+counts[i], append(result.Indexers, r.Indexer)
	}
	return result, err
}

// matching returns the records that the patterns name, or all for none. It goes by the store, so that
// it works when the service does not; a pattern that matches no record is an error only if the service
// says that it matches no indexer either.
func (q *Queue) matching(ctx context.Context, patterns []string) ([]*record, error) {
	records, err := q.allRecords(ctx)
	if err != nil || len(patterns) == 0 {
		return records, err
	}
	known := make([]string, len(records))
	for i, r := range records {
		known[i] = r.Indexer
	}
	wanted := map[string]bool{}
	var strangers []string
	for _, pattern := range patterns {
		if _, found := slices.BinarySearch(known, pattern); found {
			wanted[pattern] = true
			continue
		}
		matched, err := names.Match([]string{pattern}, known)
		if err != nil {
			strangers = append(strangers, pattern)
		}
		for _, name := range matched {
			wanted[name] = true
		}
	}
	if len(strangers) > 0 {
		azure, cancel := context.WithTimeout(ctx, shortPathLimit)
		defer cancel()
		_, err := q.list(azure, strangers)
		if _, notFound := errors.AsType[*names.NotFoundError](err); notFound {
			return nil, err
		}
	}
	return slices.DeleteFunc(records, func(r *record) bool { return !wanted[r.Indexer] }), nil
}

// allRecords passes over those that it cannot open, so that one of them never holds up the rest.
func (q *Queue) allRecords(ctx context.Context) ([]*record, error) {
	records, _, err := q.records.List(ctx)
	return records, err
}
