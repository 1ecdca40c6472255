package progress

import (
	"context"
	"errors"
	"fmt"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/clock"
)

// lastPoll is how long before the deadline the last poll is made.
const lastPoll = 3 * time.Second

// The reasons why a step must stop early.
var (
	ErrCancelled = errors.New("the step was cancelled")
	ErrTimedOut  = errors.New("the timeout ran out")
)

// Timer is a step's clock and its deadline.
type Timer struct {
	clock.Clock
	Began   time.Time
	timeout time.Duration
}

// StartTimer returns the timer of a step that begins now.
func StartTimer(c clock.Clock, timeout time.Duration) Timer { return Timer{c, c.Now(), timeout} }

// Deadline is when the step must end.
func (t Timer) Deadline() time.Time { return t.Began.Add(t.timeout) }

// Left is the time until the deadline.
func (t Timer) Left() time.Duration { return t.Deadline().Sub(t.Now()) }

// NextPoll returns the end of a pause, which is cut short to allow one last poll before the deadline.
func (t Timer) NextPoll(pause time.Duration) time.Time {
	if last := t.Left() - lastPoll; last > 0 {
		pause = min(pause, last)
	}
	return t.Now().Add(pause)
}

// SleepUntil returns nil at the given time, or Err as soon as the step must stop.
func (t Timer) SleepUntil(ctx context.Context, wake time.Time) error {
	if pause := min(wake.Sub(t.Now()), t.Left()); pause > 0 {
		_ = t.Sleep(ctx, pause) // Err tells why it ended early
	}
	return t.Err(ctx)
}

// Err returns ErrCancelled or ErrTimedOut once the step must stop, and nil until then.
func (t Timer) Err(ctx context.Context) error {
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return ErrCancelled
	case ctx.Err() != nil || t.Left() <= 0:
		return fmt.Errorf("%w after %s", ErrTimedOut, budget.Human(t.timeout))
	}
	return nil
}
