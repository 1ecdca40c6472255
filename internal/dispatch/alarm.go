package dispatch

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"indexgate/internal/state"
	"indexgate/internal/waitlist"
)

const (
	// alarmSlack is how far past the next tick an alarm is still set, since that tick may be a little late.
	alarmSlack = 10 * time.Second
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

// SetAlarms asks for a wake for each record that will need a pass before the next tick.
func (d *Dispatcher) SetAlarms(ctx context.Context, v waitlist.View, records []*state.Record) {
	if d.Alarm == nil || v.Paused || v.Watch.Last.Exhausted {
		return
	}
	now, due := d.Now(), map[time.Duration][]string{}
	for _, r := range records {
		at := v.WakeAt(r, now)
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
