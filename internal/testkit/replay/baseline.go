package replay

import (
	"context"
	"fmt"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/testkit/searchsim"
)

// Ungated starts a run for each trigger. What is refused or unfinished is tried again on each tick
// while any budget is left.
var Ungated = eagerly("ungated", 0)

// Baselines are the policies that indexgate is measured against.
func Baselines() []Policy {
	all := []Policy{Ungated, eagerly("threshold", 0.10)}
	for _, hours := range []int{1, 2, 4, 8, 24} {
		all = append(all, staggeredEvery(time.Duration(hours)*time.Hour))
	}
	return all
}

// eager starts what it can, and holds all but urgent triggers while no more than floor is left.
type eager struct {
	*stage
	floor  time.Duration
	owed   []int  // indexers with changes that are not searchable, in order of arrival
	urgent []bool // by indexer: an urgent trigger has not had its run
}

func eagerly(name string, floor float64) Policy {
	return Policy{name, func(s *stage) (player, error) {
		return &eager{stage: s, floor: budget.FromSeconds(floor * s.workload.QuotaSeconds), urgent: make([]bool, len(s.workload.Indexers))}, nil
	}}
}

func (e *eager) trigger(_ context.Context, indexer int, urgent bool) error {
	if !slices.Contains(e.owed, indexer) {
		e.owed = append(e.owed, indexer)
	}
	e.urgent[indexer] = e.urgent[indexer] || urgent
	e.try(indexer, e.sim.Remaining())
	return nil
}

func (e *eager) tick(context.Context) error {
	if e.refilling() {
		return nil
	}
	e.owed = slices.DeleteFunc(e.owed, func(indexer int) bool { return e.sim.Pending(e.name(indexer)) == 0 })
	remaining := e.sim.Remaining()
	for _, indexer := range e.owed {
		e.try(indexer, remaining)
	}
	return nil
}

func (e *eager) try(indexer int, remaining time.Duration) {
	if (remaining > e.floor || remaining > 0 && e.urgent[indexer]) && e.sim.StartRun(e.name(indexer)) {
		e.urgent[indexer] = false
	}
}

// staggered leaves the runs to Azure's schedules, evenly spread. An urgent change also starts one,
// which is tried again on each tick if the indexer was busy or the budget spent.
type staggered struct {
	*stage
	owed []int
}

func staggeredEvery(interval time.Duration) Policy {
	return Policy{fmt.Sprintf("staggered-%dh", interval/time.Hour), func(s *stage) (player, error) {
		fleet := time.Duration(len(s.workload.Indexers))
		for i := range s.workload.Indexers {
			offset := (interval / fleet * time.Duration(i)).Truncate(time.Second)
			s.sim.SetSchedule(s.name(i), searchsim.Schedule{Interval: interval, Start: epoch.Add(offset)})
		}
		return &staggered{stage: s}, nil
	}}
}

func (s *staggered) trigger(_ context.Context, indexer int, urgent bool) error {
	if urgent && !s.start(indexer) {
		s.owed = append(s.owed, indexer)
	}
	return nil
}

func (s *staggered) tick(context.Context) error {
	if !s.refilling() {
		s.owed = slices.DeleteFunc(s.owed, s.start)
	}
	return nil
}

func (s *staggered) start(indexer int) bool {
	return s.sim.Remaining() > 0 && s.sim.StartRun(s.name(indexer))
}

// refilling reports whether this is the second of a refill, which a baseline sees only at its next tick.
func (s *stage) refilling() bool { return s.elapsed()%budget.Window == 0 }
