package dispatch

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/run"
	"indexgate/internal/state"
)

const (
	// alarmSlack is how far past the next tick an alarm is still set, since that tick may be a little late.
	alarmSlack = 10 * time.Second
	// soonestPoll is the least time between two looks at a run whose end is awaited.
	soonestPoll = 4 * time.Second
	// maxAlarmNames keeps an alarm within the size of one message.
	maxAlarmNames = 500
)

// alarms is when this process next expects a wake for each indexer. It keeps a burst of triggers from
// setting one alarm each.
type alarms struct {
	mu sync.Mutex
	at map[string]time.Time
}

// add reports whether an alarm is needed at the given time, because none is set that comes as soon.
func (a *alarms) add(indexer string, at, now time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if set := a.at[indexer]; set.After(now) && !set.After(at) {
		return false
	}
	if a.at == nil {
		a.at = map[string]time.Time{}
	}
	a.at[indexer] = at
	return true
}

func (a *alarms) forget(indexers []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, indexer := range indexers {
		delete(a.at, indexer)
	}
}

// setAlarms asks for a wake for each record that will need a pass before the next tick.
func (d *Dispatcher) setAlarms(ctx context.Context, v View, records []*state.Record) {
	if d.Alarm == nil || v.Paused || v.Watch.Last.Exhausted {
		return
	}
	now, due := d.Now(), map[time.Duration][]string{}
	for _, r := range records {
		at := d.wakeAt(v, r, now)
		if after := at.Sub(now); after > 0 && after <= d.TickEvery+alarmSlack && d.alarms.add(r.Indexer, at, now) {
			after = (after + time.Second - 1).Truncate(time.Second)
			due[after] = append(due[after], r.Indexer)
		}
	}
	for _, after := range slices.Sorted(maps.Keys(due)) {
		for indexers := range slices.Chunk(due[after], maxAlarmNames) {
			if err := d.Alarm(ctx, after, indexers); err != nil {
				d.alarms.forget(indexers)
				d.Log.Warn("cannot set an alarm, so a held run waits for the next tick", "error", err)
			}
		}
	}
}

// wakeAt is when a pass over the record could next achieve something, or zero if only a tick can tell.
func (d *Dispatcher) wakeAt(v View, r *state.Record, now time.Time) time.Time {
	if r.Idle() || !r.InFlight() && !r.Due(v.Ticks) {
		return time.Time{}
	}
	if a := r.Work.Attempt; a.Launched() && !a.Doubted() && r.Work.Errors == 0 && d.endIsAwaited(v, r, now) {
		limit := v.Watch.Last.RunLimit()
		pause := run.Outstanding(r.Work.Grant.Cost, a.Span(now, limit).Length(), limit)
		if r.Triggers.Running().Awaited {
			pause = min(pause, soonestPoll<<min(a.Looks, 16))
		}
		if !a.Spending(now, limit) || a.Phase == run.Accepted && a.Looks > 2 { // it has hung, or stands in the service's line
			return time.Time{}
		}
		return now.Add(max(pause, soonestPoll))
	}
	at := r.Triggers.NextUploadAt(now)
	for _, reset := range [...]bool{false, true} {
		if c, ok := candidate(v, r, reset, now); ok {
			if next := d.nextLookAt(v, r, c, now); next.After(now) && (at.IsZero() || next.Before(at)) {
				at = next
			}
		}
	}
	return at
}

// endIsAwaited reports whether someone waits on the record's run, or another run could start once it has ended.
func (d *Dispatcher) endIsAwaited(v View, r *state.Record, now time.Time) bool {
	if r.Triggers.Running().Awaited {
		return true
	}
	return slices.ContainsFunc([]bool{false, true}, func(reset bool) bool {
		c, ok := candidate(v, r, reset, now)
		if !ok {
			return false
		}
		_, held := d.held(v, r, c, now)
		return !held && d.policyWait(v, r, c, now).Hold == api.HoldTurn
	})
}
