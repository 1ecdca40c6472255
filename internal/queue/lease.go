package queue

import (
	"context"
	"errors"
)

// lease keeps ticks from working at once. It goes by no clock: a holder that is still there after
// leaseTicks further ticks has crashed or stalled. Safety does not rest on it, since every write is
// conditional; it only spares double work.
type lease struct {
	Holder string `json:"holder"`
	Missed int    `json:"missed,omitempty"` // ticks that found it held
}

const leaseTicks = 2

var errLeaseLost = errors.New("another tick has taken the lease")

// TakeLease frees the lease from whoever holds it. It is for a process that has the store to itself,
// and so knows that the holder is dead. It also shows at start-up whether the store can be used.
func (q *Queue) TakeLease(ctx context.Context) error {
	_, err := q.service.Update(ctx, "", func(s *service) error {
		s.Lease = lease{}
		return nil
	})
	return err
}

func (t *tick) takeLease(ctx context.Context) (held bool, err error) {
	t.svc, err = t.service.Update(ctx, "", func(s *service) error {
		if s.Lease.Holder != "" && s.Lease.Missed+1 < leaseTicks {
			s.Lease.Missed++
			return nil
		}
		s.Lease = lease{Holder: t.holder}
		s.Tick++
		t.unseen = s.Granted
		s.Committed, s.Granted = s.Committed+s.Granted, 0
		s.Running, s.Started = s.Running+s.Started, 0
		return nil
	})
	return err == nil && t.svc.Lease.Holder == t.holder, err
}

// change writes the service's record, if this tick still holds the lease.
func (t *tick) change(ctx context.Context, change func(*service)) (*service, error) {
	return t.service.Update(ctx, "", func(s *service) error {
		if s.Lease.Holder != t.holder {
			return errLeaseLost
		}
		change(s)
		return nil
	})
}

// dropLease spares the next tick a wait. If it fails, the lease runs out by itself.
func (t *tick) dropLease(ctx context.Context) {
	_, _ = t.change(ctx, func(s *service) { s.Lease = lease{} })
}
