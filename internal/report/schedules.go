package report

import (
	"fmt"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/fleet"
)

// overQuota names the schedules that take more than an even share, each for its part of the excess.
func overQuota(subjects []subject, b budget.Budget) check {
	var total, above time.Duration
	scheduled := 0
	for _, s := range subjects {
		if total += s.daily; s.daily > 0 {
			scheduled++
		}
	}
	if !b.Limited || total <= b.Quota {
		return check{}
	}
	even := b.Quota / time.Duration(scheduled)
	for _, s := range subjects {
		above += max(s.daily-even, 0)
	}
	problem := fmt.Sprintf("Schedules ask for %s a day, and the quota is %s.", budget.Human(total), budget.Human(b.Quota))
	return check{OverQuota, problem, func(s subject) (string, time.Duration) {
		if s.daily <= even {
			return "", 0
		}
		evidence := fmt.Sprintf("%s %s is %s a day", budget.Human(s.load.Run(s.Schedule.Interval)), every(s.Schedule), budget.Human(s.daily))
		part := time.Duration(shareOf(s.daily-even, above) * float64(total-b.Quota))
		return evidence, min(part, s.daily-s.load.Daily(budget.Window))
	}}
}

// idleSchedule finds a schedule on which three quarters of at least five runs found nothing.
// The saving is those runs, but one run a day must stay.
func idleSchedule(s subject) (string, time.Duration) {
	idle, runs := s.Totals.IdleRuns, s.Totals.Runs
	if s.daily == 0 || runs < 5 || 4*idle < 3*runs {
		return "", 0
	}
	daily := fleet.RunsADay(s.Schedule.Interval)
	spared := min(daily*idle/runs, daily-1)
	if spared == 0 {
		return "", 0
	}
	return fmt.Sprintf("%d of its last %d runs, %s, found nothing", idle, runs, every(s.Schedule)), min(time.Duration(spared)*s.Costs.Overhead, s.daily)
}

// bunched finds the hour in which most of the slower schedules start, or else the minute in which
// most of all schedules do.
func bunched(subjects []subject, b budget.Budget) check {
	if c := bunchedWithin(time.Hour, 3, subjects, b); c.find != nil {
		return c
	}
	return bunchedWithin(time.Minute, 10, subjects, b)
}

// bunchedWithin looks for a slot of the day in which over half of the schedules start, and no fewer than least.
func bunchedWithin(slot time.Duration, least int, subjects []subject, b budget.Budget) check {
	// A schedule that comes round within a few slots shares them with others wherever it starts.
	counts := func(s subject) bool { return s.Schedule != nil && s.Schedule.Interval >= 4*slot }
	starts := make([]int, budget.Window/slot)
	total := 0
	for _, s := range subjects {
		if counts(s) {
			total++
			for at := s.Schedule.NextRunAfter(b.Start); at < budget.Window; at += s.Schedule.Interval {
				starts[at/slot]++
			}
		}
	}
	most := slices.Max(starts)
	if most < least || 2*most <= total {
		return check{}
	}
	from := b.Start.Add(time.Duration(slices.Index(starts, most)) * slot)
	when := "at " + Clock(from)
	if slot == time.Hour {
		when = "in the hour from " + Clock(from)
	}
	return check{Bunched, fmt.Sprintf("Schedules bunch: %d start %s.", most, when), func(s subject) (string, time.Duration) {
		if !counts(s) || s.Schedule.NextRunAfter(from) >= slot {
			return "", 0
		}
		return fmt.Sprintf("runs %s, once at %s", every(s.Schedule), Clock(from.Add(s.Schedule.NextRunAfter(from)))), 0
	}}
}

// every describes a schedule, as "every 5 min".
func every(schedule *fleet.Schedule) string { return "every " + budget.Human(schedule.Interval) }
