package gate

import (
	"context"
	"fmt"
	"sync"

	"indexgate/internal/fleet"
)

// Rescheduling is one change to a schedule. Nil is none.
type Rescheduling struct {
	Indexer  string
	From, To *fleet.Schedule
}

// writers is how many definitions are written at once. Writes are slower and sooner throttled than reads.
const writers = 8

// Reschedule makes the changes and returns the error of each. One that fails does not stop the others,
// unless the service denies access or many fail in a row. Progress is as in FleetRequest.
func (g Gate) Reschedule(ctx context.Context, changes []Rescheduling, progress func(done, total int)) []error {
	if g.Parallel <= 0 {
		g.Parallel = writers
	}
	errs := make([]error, len(changes))
	var mu sync.Mutex
	var gaveUp error
	done, failures := 0, 0
	g.Each(len(changes), func(i int) {
		mu.Lock()
		errs[i] = gaveUp
		mu.Unlock()
		if errs[i] != nil {
			return
		}
		errs[i] = g.Search.SetSchedule(ctx, changes[i].Indexer, changes[i].From, changes[i].To)
		mu.Lock()
		defer mu.Unlock()
		if failures++; errs[i] == nil {
			failures = 0
		} else if Denied(errs[i]) && failures >= writers || failures >= maxFailuresInARow {
			gaveUp = fmt.Errorf("not tried, after this: %w", errs[i])
		}
		if done++; progress != nil {
			progress(done, len(changes))
		}
	})
	return errs
}
