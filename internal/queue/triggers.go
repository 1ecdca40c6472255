package queue

import (
	"context"
	"fmt"

	"indexgate/internal/api"
	"indexgate/internal/state"
	"indexgate/internal/store"
	"indexgate/internal/trigger"
)

// Find returns the triggers with the given ids, in order. It fails if any is unknown or forgotten.
func (q *Queue) Find(ctx context.Context, ids []string) ([]api.Trigger, error) {
	return q.describeEach(ctx, ids, func(id trigger.ID) (*state.Record, error) { return q.db.Records.Get(ctx, id.Indexer) })
}

// Cancel ends a trigger, with its reset and its priority. A run that has begun cannot be stopped, but
// it is not continued for this trigger. Cancelling twice is no error.
func (q *Queue) Cancel(ctx context.Context, id string) (api.Trigger, error) {
	triggers, err := q.cancel(ctx, []string{id}, func(_ *state.Record, current trigger.State) error {
		if current.Final() {
			return fmt.Errorf("%w: it %s", trigger.ErrEnded, current)
		}
		return nil
	})
	if err != nil {
		return api.Trigger{}, err
	}
	return triggers[0], nil
}

// Withdraw cancels those of the triggers that still wait, and returns them all as they then stand.
func (q *Queue) Withdraw(ctx context.Context, ids []string) ([]api.Trigger, error) {
	return q.cancel(ctx, ids, func(r *state.Record, current trigger.State) error {
		if current.Final() || current == trigger.Running && r.Work.Attempt.Launched() {
			return store.ErrUnchanged
		}
		return nil
	})
}

func (q *Queue) cancel(ctx context.Context, ids []string, allowed func(*state.Record, trigger.State) error) ([]api.Trigger, error) {
	return q.describeEach(ctx, ids, func(id trigger.ID) (*state.Record, error) {
		return q.db.Records.Update(ctx, id.Indexer, func(r *state.Record) error {
			current, _, err := r.Triggers.State(id.Number)
			switch {
			case r.Epoch != id.Epoch:
				return trigger.ErrUnknown
			case err != nil:
				return err
			case current == trigger.Cancelled:
				return store.ErrUnchanged
			}
			if err := allowed(r, current); err != nil {
				return err
			}
			err = r.Triggers.Cancel(id.Number)
			r.StopIfIdle()
			return err
		})
	})
}

// describeEach describes each trigger from the record that open returns. One id that fails does not stop the others.
func (q *Queue) describeEach(ctx context.Context, ids []string, open func(trigger.ID) (*state.Record, error)) ([]api.Trigger, error) {
	// The service's record is read first. It then never shows a grant that the indexer's record has outlived.
	v, err := q.viewForIntake(ctx)
	if err != nil {
		return nil, err
	}
	now := q.dispatcher.Now()
	describe := func(text string) (api.Trigger, error) {
		id, err := trigger.ParseID(text)
		if err != nil {
			return api.Trigger{}, err
		}
		r, err := open(id)
		if err != nil {
			return api.Trigger{}, state.WithRemedy(err)
		} else if r.Epoch != id.Epoch {
			return api.Trigger{}, trigger.ErrUnknown
		}
		return q.describe(v, r, id.Number, now)
	}
	triggers, errs := make([]api.Trigger, len(ids)), make([]error, len(ids))
	q.gate.Each(len(ids), func(i int) { triggers[i], errs[i] = describe(ids[i]) })
	for i, err := range errs {
		if err != nil {
			return nil, fmt.Errorf("trigger %.160q: %w", ids[i], err)
		}
	}
	return triggers, nil
}
