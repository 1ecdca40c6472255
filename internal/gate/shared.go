package gate

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// SharedReading lets concurrent callers share one request. Unlike singleflight, it never returns the result of a
// request that began before the call, because that result could miss a recent change.
type SharedReading[T any] struct {
	lock  *semaphore.Weighted
	begun atomic.Uint64

	// The last reading that may be shared, and its number; guarded by lock.
	ended uint64
	value T
	err   error
}

// NewSharedReading returns a SharedReading that has no result yet.
func NewSharedReading[T any]() *SharedReading[T] {
	return &SharedReading[T]{lock: semaphore.NewWeighted(1)}
}

// Do returns the result of a read that began after the call, its own or another caller's.
func (s *SharedReading[T]) Do(ctx context.Context, read func() (T, error)) (value T, err error) {
	begunBefore := s.begun.Load()
	if err := s.lock.Acquire(ctx, 1); err != nil {
		return value, fmt.Errorf("wait for an earlier request: %w", err)
	}
	defer s.lock.Release(1)
	if s.ended > begunBefore {
		return s.value, s.err
	}
	number := s.begun.Add(1)
	// A timeout or a cancellation belongs to this caller alone, so it is not shared.
	if value, err = read(); !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		s.ended, s.value, s.err = number, value, err
	}
	return value, err
}
