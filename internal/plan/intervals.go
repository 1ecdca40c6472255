package plan

import (
	"cmp"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/report"
	"indexgate/internal/search"
)

// ladder is the intervals that a plan sets: whole minutes that divide the day, so that every window
// has the same runs at the same times.
var ladder = func() (rungs []time.Duration) {
	for interval := search.MinInterval; interval <= search.MaxInterval; interval += time.Minute {
		if budget.Window%interval == 0 {
			rungs = append(rungs, interval)
		}
	}
	return rungs
}()

// shortest returns the interval that each item would have if runtime were free: its owner's, or with
// none the shortest in which its runs end.
func shortest(items []*Item) []time.Duration {
	intervals := make([]time.Duration, len(items))
	for i, it := range items {
		if it.Before != nil {
			intervals[i] = it.Before.Interval
			continue
		}
		rung := slices.IndexFunc(ladder, func(interval time.Duration) bool { return it.Load.Run(interval) <= interval })
		if intervals[i] = search.MaxInterval; rung >= 0 {
			intervals[i] = ladder[rung]
		}
	}
	return intervals
}

// step lengthens one item's interval by a rung.
type step struct {
	item     int
	from, to time.Duration
	overhead time.Duration // what the item's runs cost in a day before the step, work apart
	saves    time.Duration
}

// stretch lengthens intervals until the items fit in room, and returns what is still over if they cannot.
//
// The item whose runs cost most goes first, so cheap indexers keep their intervals and costly ones
// end with like shares. No interval is left longer than it must be.
func stretch(items []*Item, intervals []time.Duration, room time.Duration) (over time.Duration) {
	over = -room
	var steps []step
	for i, it := range items {
		over += it.Load.Daily(intervals[i])
		steps = appendSteps(steps, i, it.Load, intervals[i])
	}
	slices.SortFunc(steps, func(a, b step) int {
		return cmp.Or(cmp.Compare(b.overhead, a.overhead), cmp.Compare(a.from, b.from), cmp.Compare(b.item, a.item))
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
func appendSteps(steps []step, item int, load report.Load, from time.Duration) []step {
	for _, to := range ladder {
		if to <= from {
			continue
		}
		if load.Run(to) > budget.SharedRunLimit {
			break
		}
		overhead := load.PerRun * time.Duration(report.RunsADay(from))
		steps, from = append(steps, step{item, from, to, overhead, load.Daily(from) - load.Daily(to)}), to
	}
	return steps
}
