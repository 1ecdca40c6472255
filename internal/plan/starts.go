package plan

import (
	"maps"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/fleet"
)

// anchor is the day on which every planned schedule starts. Azure counts intervals from a start in
// the past, so a fixed day makes a plan the same whenever it is made, and marks its schedules.
var anchor = time.Date(2001, time.February, 3, 0, 0, 0, 0, time.UTC)

// stagger sets the schedules. One whose runs would not move is not written again, except that an
// amended plan anchors every schedule, because a later plan could not recognise it otherwise.
func stagger(items []*Item, intervals []time.Duration, now time.Time) {
	schedules, amended := arrange(items, intervals)
	for i, slot := range schedules {
		it := items[i]
		ahead := it.Before != nil && it.Before.Start.After(now) // its owner does not want it to run yet
		switch {
		case it.Before != nil && sameRuns(*it.Before, slot) && (!amended || ahead || anchored(it.Before)):
			continue
		case ahead:
			slot.Start = it.Before.Start.Truncate(time.Second).Add(slot.NextRunAfter(it.Before.Start))
		}
		it.After = &slot
	}
}

// slots gives each interval a start. Those of one length are spread evenly over it, in order, and each
// such group is shifted so that it falls between the starts of the others.
func slots(intervals []time.Duration) []fleet.Schedule {
	groups := byInterval(intervals)
	closest := budget.Window
	for interval, group := range groups {
		closest = min(closest, interval/time.Duration(len(group)))
	}
	schedules := make([]fleet.Schedule, len(intervals))
	for g, interval := range slices.Sorted(maps.Keys(groups)) {
		group := groups[interval]
		shift := part(part(interval, 1, len(group)), g, len(groups)).Truncate(closest) + part(closest, g, len(groups))
		for place, i := range group {
			offset := (shift + part(interval, place, len(group))) % interval
			schedules[i] = fleet.Schedule{Interval: interval, Start: anchor.Add(offset).Truncate(time.Second)}
		}
	}
	return schedules
}

// byInterval returns the places that hold each interval.
func byInterval(intervals []time.Duration) map[time.Duration][]int {
	groups := map[time.Duration][]int{}
	for i, interval := range intervals {
		groups[interval] = append(groups[interval], i)
	}
	return groups
}

// anchored reports whether a plan set the schedule.
func anchored(s *fleet.Schedule) bool { return s.Start.Truncate(budget.Window).Equal(anchor) }

// part is i n-ths of d.
func part(d time.Duration, i, n int) time.Duration {
	return time.Duration(int64(d) * int64(i) / int64(n))
}

func sameRuns(a, b fleet.Schedule) bool {
	return a.Interval == b.Interval && a.Phase() == b.Phase()
}

// inspect reports whether the items' present schedules are an earlier plan's, and whether they are
// spread well enough to be left as they are. A gap in a plan, where an indexer has left, harms nothing.
func inspect(items []*Item) (planned, spread bool) {
	if slices.ContainsFunc(items, func(it *Item) bool { return it.Before == nil }) {
		return false, false
	}
	someAnchored, someUnanchored, moved := false, false, false
	groups := map[time.Duration][]time.Duration{}
	phases := map[time.Duration]bool{}
	for i, slot := range slots(shortest(items)) {
		now := *items[i].Before
		phase := now.Phase()
		groups[now.Interval], phases[phase] = append(groups[now.Interval], phase), true
		someAnchored, someUnanchored, moved = someAnchored || anchored(&now), someUnanchored || !anchored(&now), moved || !sameRuns(now, slot)
	}
	// A plan leaves a schedule without the anchor only if it was already in its slot. A new indexer may
	// be in its own slot by chance, but then it has shifted the slots of the others.
	planned = someAnchored && (!someUnanchored || !moved)
	spread = planned || len(phases) == len(items)
	for interval, group := range groups {
		spaces := gaps(group, interval)
		spread = spread && !crowded(spaces, interval, len(group)) && (planned || !sparse(spaces, interval))
	}
	return planned, spread
}

// gaps sorts the phases, and returns the time from each to the next, around the interval.
func gaps(phases []time.Duration, interval time.Duration) []time.Duration {
	slices.Sort(phases)
	spaces := make([]time.Duration, len(phases))
	for i, phase := range phases {
		spaces[i] = phases[(i+1)%len(phases)] - phase
	}
	spaces[len(phases)-1] += interval
	return spaces
}

// crowded reports whether a gap is under half of what n even starts would have.
func crowded(spaces []time.Duration, interval time.Duration, n int) bool {
	return slices.Min(spaces)+time.Second < part(interval, 1, n)/2
}

// sparse reports whether a gap is over twice the even one.
func sparse(spaces []time.Duration, interval time.Duration) bool {
	return slices.Max(spaces)-time.Second > 2*part(interval, 1, len(spaces))
}
