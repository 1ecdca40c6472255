package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"indexgate/internal/api"
	"indexgate/internal/dispatch"
	"indexgate/internal/names"
	"indexgate/internal/state"
	"indexgate/internal/store"
)

// SetPaused stops or resumes the starting of runs. Triggers are accepted, and runs followed, all the same.
func (q *Queue) SetPaused(ctx context.Context, paused bool) error {
	_, err := q.db.UpdateService(ctx, func(s *state.Service) error {
		s.Paused = paused
		return nil
	})
	return err
}

// Retry makes one new trigger for each matching indexer whose triggers failed, with their priority
// and any reset that they never got. No patterns match all.
func (q *Queue) Retry(ctx context.Context, patterns []string) ([]api.Trigger, error) {
	v, err := q.viewForIntake(ctx)
	if err != nil {
		return nil, err
	}
	records, _, err := q.matching(ctx, patterns)
	if err != nil {
		return nil, err
	}
	var orders []dispatch.Order
	for _, r := range records {
		if f := r.Triggers.Failure(); f.Triggers > 0 {
			orders = append(orders, dispatch.Order{Indexer: r.Indexer, Priority: f.Priority, Reset: f.Reset, Before: func(r *state.Record) error {
				if r.Triggers.Failure().First != f.First { // a racing retry has seen to it, and must not reset twice
					return store.ErrUnchanged
				}
				r.Triggers.ClearFailure()
				return nil
			}})
		}
	}
	azure, cancel := context.WithTimeout(ctx, shortPathLimit)
	defer cancel()
	return q.admit(ctx, azure, v, orders)
}

// CancelAll cancels every trigger of the matching indexers that has not ended, and takes them off the
// list of failures. It removes their records if those are damaged.
func (q *Queue) CancelAll(ctx context.Context, patterns []string) (api.Cancellation, error) {
	result := api.Cancellation{Indexers: []string{}}
	if _, err := q.db.Service(ctx); err != nil {
		return result, err
	}
	records, unreadable, err := q.matching(ctx, patterns)
	if err != nil {
		return result, err
	}
	for _, item := range unreadable {
		if _, damaged := store.Damaged(item); damaged {
			if err := q.db.Records.Remove(ctx, item.Name, item.Version); err != nil {
				return result, fmt.Errorf("remove the damaged record of %s: %w", item.Name, err)
			}
			result.Indexers, result.Cleared = append(result.Indexers, item.Name), append(result.Cleared, item.Name)
		}
	}
	records = slices.DeleteFunc(records, func(r *state.Record) bool {
		return r.Triggers.Waiting().Count+r.Triggers.Running().Count+r.Triggers.Failure().Triggers == 0
	})
	counts := make([]int, len(records))
	err = q.gate.TryEach(ctx, len(records), func(ctx context.Context, i int) error {
		_, err := q.db.Records.Update(ctx, records[i].Indexer, func(r *state.Record) error {
			if !r.Stored() {
				return store.ErrUnchanged
			}
			counts[i] = r.Triggers.CancelAll()
			r.StopIfIdle()
			return nil
		})
		return err
	})
	for i, r := range records {
		result.Cancelled, result.Indexers = result.Cancelled+counts[i], append(result.Indexers, r.Name())
	}
	return result, err
}

// matching returns the records that the patterns name, or all for none. It goes by the store, so that it
// works when the service does not. A pattern that matches no record is an error only if the service says
// that it matches no indexer either.
func (q *Queue) matching(ctx context.Context, patterns []string) ([]*state.Record, []*store.UnreadableError, error) {
	records, unreadable, err := q.db.Records.List(ctx)
	if err != nil || len(patterns) == 0 {
		return records, unreadable, err
	}
	var stored []string
	for _, r := range records {
		stored = append(stored, r.Indexer)
	}
	for _, item := range unreadable {
		stored = append(stored, item.Name)
	}
	wanted, unmatched := map[string]bool{}, []string(nil)
	for _, pattern := range patterns {
		matched := []string{pattern}
		if !slices.Contains(stored, pattern) {
			if matched, err = names.Match(matched, stored); err != nil {
				unmatched = append(unmatched, pattern)
			}
		}
		for _, name := range matched {
			wanted[name] = true
		}
	}
	if _, err := q.resolve(ctx, unmatched, shortPathLimit); errors.As(err, new(*names.NotFoundError)) {
		return nil, nil, err
	}
	return slices.DeleteFunc(records, func(r *state.Record) bool { return !wanted[r.Indexer] && !wanted[r.Name()] }),
		slices.DeleteFunc(unreadable, func(item *store.UnreadableError) bool { return !wanted[item.Name] }), nil
}
