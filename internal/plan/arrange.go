package plan

import (
	"slices"
	"time"

	"indexgate/internal/fleet"
)

// arrange gives each item a start for its interval. Every write may start a run, so an earlier plan's
// starts stay where they can, and the other items go between them. It reports whether it did that.
func arrange(items []*Item, intervals []time.Duration) (schedules []fleet.Schedule, amended bool) {
	schedules = slots(intervals)
	for interval, group := range byInterval(intervals) {
		keepsInterval := func(i int) bool { return items[i].Before != nil && items[i].Before.Interval == interval }
		planned := func(i int) bool { return keepsInterval(i) && anchored(items[i].Before) }
		// If no planned start would have to move, as after an interrupted apply, the even spread is completed.
		if !slices.ContainsFunc(group, func(i int) bool { return planned(i) && !sameRuns(*items[i].Before, schedules[i]) }) {
			continue
		}
		if fitAround(items, schedules, group, keepsInterval) || fitAround(items, schedules, group, planned) {
			amended = true
		}
	}
	return schedules, amended
}

// fitAround leaves those of a group that stay where they are, and starts the rest in the widest gaps.
// It reports false, and changes nothing, if those that stay are crowded.
func fitAround(items []*Item, schedules []fleet.Schedule, group []int, stays func(int) bool) bool {
	interval := schedules[group[0]].Interval
	var phases []time.Duration
	var movers []int
	for _, i := range group {
		if stays(i) {
			phases = append(phases, items[i].Before.Phase())
		} else {
			movers = append(movers, i)
		}
	}
	spaces := gaps(phases, interval)
	if crowded(spaces, interval, len(group)) {
		return false
	}
	for _, i := range group {
		if stays(i) {
			schedules[i] = plannedAt(items[i].Before.Phase(), interval)
		}
	}
	for g, added := range shareOut(spaces, len(movers)) {
		for place, i := range movers[:added] {
			schedules[i] = plannedAt(phases[g]+part(spaces[g], place+1, added+1), interval)
		}
		movers = movers[added:]
	}
	return true
}

// plannedAt returns the anchored schedule that has the given phase.
func plannedAt(phase, interval time.Duration) fleet.Schedule {
	s := fleet.Schedule{Interval: interval, Start: time.Unix(0, 0).Add(phase)}
	s.Start = anchor.Add(s.NextRunAfter(anchor))
	return s
}

// shareOut says how many of n starts each gap takes: each goes where the starts are furthest apart.
func shareOut(spaces []time.Duration, n int) []int {
	added, apart := make([]int, len(spaces)), slices.Clone(spaces)
	for range n {
		g := slices.Index(apart, slices.Max(apart))
		added[g]++
		apart[g] = part(spaces[g], 1, added[g]+1)
	}
	return added
}
