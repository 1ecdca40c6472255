package queue

import (
	"context"
	"fmt"

	"indexgate/internal/api"
	"indexgate/internal/store"
)

// Find returns the triggers with the given ids, in order. It fails if any is unknown or forgotten.
func (q *Queue) Find(ctx context.Context, ids []string) ([]api.Trigger, error) {
	return q.visit(ctx, ids, func(id triggerID) (*record, error) { return q.records.Get(ctx, id.indexer) })
}

// Cancel ends a trigger, with its reset and its priority. A run that has begun cannot be stopped, but
// it is not continued for this trigger. Cancelling twice is no error.
func (q *Queue) Cancel(ctx context.Context, id string) (api.Trigger, error) {
	triggers, err := q.cancel(ctx, []string{id}, func(_ *record, state api.State) error {
		if state.Final() {
			return fmt.Errorf("%w: it %s", ErrFinished, state)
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
	return q.cancel(ctx, ids, func(r *record, state api.State) error {
		if state.Final() || state == api.Running && r.Work.Attempt.Launched() {
			return store.ErrUnchanged
		}
		return nil
	})
}

func (q *Queue) cancel(ctx context.Context, ids []string, may func(*record, api.State) error) ([]api.Trigger, error) {
	return q.visit(ctx, ids, func(id triggerID) (*record, error) {
		return q.records.Update(ctx, id.indexer, func(r *record) error {
			if r.Epoch != id.epoch {
				return ErrUnknownTrigger
			}
			state, _, err := r.stateOf(id.sequence)
			if err != nil {
				return err
			} else if state == api.Cancelled {
				return store.ErrUnchanged
			} else if err := may(r, state); err != nil {
				return err
			}
			if r.cancel(span{id.sequence.lane(), id.sequence.number(), id.sequence.number()}); len(r.Cancelled) > maxCancelledSpans {
				return ErrTooManyCancelled
			}
			return nil
		})
	})
}

// visit describes each trigger from the record that open returns.
func (q *Queue) visit(ctx context.Context, ids []string, open func(triggerID) (*record, error)) ([]api.Trigger, error) {
	// The service's record is read first. It then never shows a grant that the indexer's record has outlived.
	svc, err := q.service.Get(ctx, "")
	if err != nil {
		return nil, err
	}
	now := q.now()
	triggers := make([]api.Trigger, len(ids))
	one := func(i int) error {
		id, err := parseID(ids[i])
		if err != nil {
			return err
		}
		r, err := open(id)
		if err != nil {
			return err
		} else if r.Epoch != id.epoch {
			return ErrUnknownTrigger
		}
		triggers[i], err = q.describe(svc, r, id.sequence, now)
		return err
	}
	err = q.each(len(ids), func(i int) error {
		if err := one(i); err != nil {
			return fmt.Errorf("trigger %.160q: %w", ids[i], err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return triggers, nil
}
