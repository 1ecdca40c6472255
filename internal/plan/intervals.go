package plan

import (
	"cmp"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/fleet"
)

// plannedIntervals are the intervals that a plan sets: whole minutes that divide the day, so that every window
// has the same runs at the same times.
var plannedIntervals = func() (intervals []time.Duration) {
	for interval := fleet.MinInterval; interval <= fleet.MaxInterval; interval += time.Minute {
		if budget.Window%interval == 0 {
			intervals = append(intervals, interval)
		}
	}
	return intervals
}()

// shortest returns the interval that each item would have if runtime were free: its present one or,
// if it has none, the shortest in which its runs end.
func shortest(items []*Item) []time.Duration {
	intervals := make([]time.Duration, len(items))
	for i, it := range items {
		if it.Before != nil {
			intervals[i] = it.Before.Interval
			continue
		}
		first := slices.IndexFunc(plannedIntervals, func(interval time.Duration) bool { return it.Load.Run(interval) <= interval })
		if intervals[i] = fleet.MaxInterval; first >= 0 {
			intervals[i] = plannedIntervals[first]
		}
	}
	return intervals
}

// step lengthens one item's interval to the next of plannedIntervals.
type step struct {
	item     int
	from, to time.Duration
	perRun   time.Duration // what the item pays by the run in a day, before the step
	saves    time.Duration
}

// stretch lengthens intervals until the items fit in room, and returns what is still over if they cannot.
//
// The item whose runs cost most goes first, so cheap indexers keep their intervals and costly ones
// end with similar shares. No interval is left longer than it must be.
func stretch(items []*Item, intervals []time.Duration, room, runLimit time.Duration) (over time.Duration) {
	over = -room
	var steps []step
	for i, it := range items {
		over += it.Load.Daily(intervals[i])
		steps = appendSteps(steps, i, it.Load, intervals[i], runLimit)
	}
	slices.SortFunc(steps, func(a, b step) int {
		return cmp.Or(cmp.Compare(b.perRun, a.perRun), cmp.Compare(a.from, b.from), cmp.Compare(b.item, a.item))
	})
	taken := 0
	for ; over > 0 && taken < len(steps); taken++ {
		s := steps[taken]
		intervals[s.item], over = s.to, over-s.saves
	}
	// The last step may have saved more than was needed, which pays for undoing others.
	for _, s := range slices.Backward(steps[:taken]) {
		if intervals[s.item] == s.to && over+s.saves <= 0 {
			intervals[s.item], over = s.from, over+s.saves
		}
	}
	return max(over, 0)
}

// appendSteps adds an item's steps up to a day, or until the documents that gather between two runs
// would take a run past the time limit.
func appendSteps(steps []step, item int, load fleet.Load, from, runLimit time.Duration) []step {
	for _, to := range plannedIntervals {
		if to <= from {
			continue
		}
		if load.Run(to) > runLimit {
			break
		}
		perRun := load.PerRun * time.Duration(fleet.RunsADay(from))
		steps, from = append(steps, step{item, from, to, perRun, load.Daily(from) - load.Daily(to)}), to
	}
	return steps
}
