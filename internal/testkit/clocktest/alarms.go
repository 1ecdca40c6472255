package clocktest

import (
	"context"
	"slices"
	"sort"
	"time"
)

// Alarms keeps the alarms of a queue on a virtual clock. It is not safe for concurrent use.
type Alarms struct {
	Clock *Virtual
	set   []alarm // soonest first
}

type alarm struct {
	at       time.Time
	indexers []string
}

// Set is a dispatch.Alarm.
func (a *Alarms) Set(_ context.Context, after time.Duration, indexers []string) error {
	at := a.Clock.Now().Add(after)
	a.set = slices.Insert(a.set, sort.Search(len(a.set), func(i int) bool { return a.set[i].at.After(at) }), alarm{at, indexers})
	return nil
}

// Advance moves the clock on by d, and calls wake for each alarm that comes due on the way.
func (a *Alarms) Advance(d time.Duration, wake func(indexers []string)) {
	end := a.Clock.Now().Add(d)
	for len(a.set) > 0 && !a.set[0].at.After(end) {
		next := a.set[0]
		a.set = a.set[1:]
		a.Clock.Advance(next.at.Sub(a.Clock.Now()))
		wake(next.indexers)
	}
	a.Clock.Advance(end.Sub(a.Clock.Now()))
}
