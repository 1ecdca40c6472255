package host

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"
)

// alarmGrain rounds the times of alarms up, so that a burst of triggers shares a few wakes.
const alarmGrain = 250 * time.Millisecond

// alarms is the function's timers. Each wake has a goroutine of its own, so it waits for no tick and no other wake.
type alarms struct {
	// ctx ends with the process. The first tick of the next one does the work of the alarms that are dropped then.
	ctx   context.Context
	wake  func(ctx context.Context, indexers []string) error
	log   *slog.Logger
	began time.Time

	mu sync.Mutex
	// due has the indexers to wake at each time since began.
	due     map[time.Duration][]string
	running sync.WaitGroup
}

func newAlarms(ctx context.Context, log *slog.Logger) *alarms {
	return &alarms{ctx: ctx, log: log, began: time.Now(), due: map[time.Duration][]string{}}
}

// set is function.Options.Alarm.
func (a *alarms) set(_ context.Context, after time.Duration, indexers []string) error {
	at := (time.Since(a.began) + after).Truncate(alarmGrain) + alarmGrain
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ctx.Err() != nil {
		return nil
	}
	if _, pending := a.due[at]; !pending {
		a.running.Go(func() { a.ring(at) })
	}
	a.due[at] = append(a.due[at], indexers...)
	return nil
}

func (a *alarms) ring(at time.Duration) {
	select {
	case <-time.After(at - time.Since(a.began)):
	case <-a.ctx.Done():
		return
	}
	a.mu.Lock()
	indexers := a.due[at]
	delete(a.due, at)
	a.mu.Unlock()

	ctx, cancel := context.WithTimeout(a.ctx, TickLimit)
	defer cancel()
	slices.Sort(indexers)
	if err := a.wake(ctx, slices.Compact(indexers)); err != nil && a.ctx.Err() == nil {
		a.log.Warn("the wake failed, so its runs wait for the next tick", "error", err)
	}
}

// wait returns once no wake is under way. It is called after the context has ended.
func (a *alarms) wait() {
	a.mu.Lock() // A call of set that began before the end has finished, and no later one starts anything.
	running := &a.running
	a.mu.Unlock()
	running.Wait()
}
