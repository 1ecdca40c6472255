package policy

import (
	"time"

	"indexgate/internal/budget"
)

const (
	// Any run may turn out long, and cannot be stopped. The reserve covers overrunSlack times the longest
	// overrun seen lately, and at least leastCover, or leastCoverShare of a small quota.
	overrunSlack    = 1.5
	leastCover      = 45 * minute
	leastCoverShare = 0.08
	// grace is added to the time until the refill, which may come late.
	grace = 10 * minute
	// A load starts if the budget also covers the others' demand at a price of loadBidShare of its own bid.
	loadBidShare = 0.1
	// Resets and bulk runs leave this share of the quota at the start of the day, and less as it passes,
	// against a forecast that is too low. They leave more until every hour of the day has been seen.
	bulkMargin         = 0.15
	firstDayBulkMargin = 0.40
	// One run may be in flight for each slotRuntime that is left, so that a deployment that makes every run
	// dearer than its estimate is noticed in time. That is 72 at the start of a 24-hour quota.
	slotRuntime = 20 * minute
	fewestSlots = 8
	mostSlots   = 100
)

// obstacle is what keeps a run from starting.
type obstacle int

const (
	none           obstacle = iota
	reserved                // it would eat into the reserve
	exceedsQuota            // no whole day's budget could allow it
	othersFirst             // it yields, and the others will need the budget
	putOff                  // the budget is short, and is worth more to others
	moreTriggers            // it is worth waiting for more triggers
	timerStretched          // timers ask for more than the budget can give
	noSlot                  // enough runs are in flight
)

// obstacle returns what is in an offer's way.
func (s *Conditions) obstacle(o *offer) obstacle {
	found := s.firstObstacle(o)
	// The budget is not in the way while only guesses are. The run waits for them to be measured.
	if s.Guessed > 0 && (found == reserved || found == othersFirst) {
		measured := *s
		measured.Committed -= min(s.Guessed, s.Committed)
		if then := measured.firstObstacle(o); then == none || then == noSlot {
			return noSlot
		}
	}
	return found
}

func (s *Conditions) firstObstacle(o *offer) obstacle {
	if s.Budget.Limited {
		charge := s.charge(o)
		claim := budget.Claim{Committed: s.Committed, Estimated: budget.FromSeconds(charge), Reserve: budget.FromSeconds(s.reserveFor(o))}
		switch allowed := budget.Decide(s.Budget, claim).Allowed; {
		case !allowed && s.exceedsQuota(o):
			return exceedsQuota
		case !allowed:
			return reserved
		case o.yields() && s.room()-charge < s.keptFrom(o):
			return othersFirst
		case o.class == ordinary && s.bid(o) < s.Memory.Forecast.Price:
			return putOff
		case o.class != overdue && s.stretching(o) > 0:
			return timerStretched
		}
		if o.class == ordinary {
			if atMost, _ := s.gathering(o); atMost > 0 {
				return moreTriggers
			}
		}
	}
	if s.mustWaitForSlot(o) {
		return noSlot
	}
	return none
}

// charge is the part of an offer's cost that is set against today. An awaited run is charged in full, as
// the Action would charge it without the function. Runs that cross midnight take at most a third of tomorrow.
func (s *Conditions) charge(o *offer) float64 {
	switch left := s.untilRefill(); {
	case o.class == overdue || o.class == urgent && s.exceedsQuota(o) && o.Since.Before(s.Budget.Start):
		// It gets what a refill can give, with a little left for the runs that crossed midnight.
		return min(o.cost(), 0.9*(s.quota()-max(s.reserveFor(o), s.plainReserve())))
	case left > 0 && !o.Awaited && float64(s.Running+1)*o.cost() <= s.quota()/3:
		return min(o.cost(), left+grace)
	}
	return o.cost()
}

func (s *Conditions) exceedsQuota(o *offer) bool {
	return o.cost() > s.quota()-max(s.plainReserve(), s.cover())
}

func (s *Conditions) plainReserve() float64 { return budget.DefaultReserve.Share * s.quota() }

// cover is the longest surprise that the reserve allows for. In the first hours it is the whole plain reserve.
func (s *Conditions) cover() float64 {
	least := min(leastCover, leastCoverShare*s.quota())
	if !s.Memory.HasHabits() {
		least = s.plainReserve()
	}
	return max(least, min(overrunSlack*s.Memory.Habits.Overrun, s.Budget.RunLimit().Seconds()+2*grace, s.quota()/3))
}

// reserve is what every run but an urgent one must leave. It shrinks toward the refill, when what is left is
// lost, but keeps as much of the cover as the runs in flight and one more could still use by then.
func (s *Conditions) reserve() float64 {
	left := s.untilRefill()
	return max(s.plainReserve()*left/day, min(s.cover(), float64(s.Running+1)*left+grace))
}

// reserveFor is what one run must leave. An urgent run may spend the reserve.
func (s *Conditions) reserveFor(o *offer) float64 {
	reserve := s.reserve()
	switch {
	case o.class == urgent && !o.yields():
		if o.Estimate > 0 || o.Awaited || o.Costs.Served.Runs == 0 {
			return 0
		}
		return min(o.cost()+minute, grace) // Our own estimate is a mean, so many runs outlast it.
	case o.class <= overdue:
		return reserve
	case o.Awaited: // as the Action decides without the function
		reserve = max(reserve, s.plainReserve())
	case s.surcharge(o.Candidate) > o.overhead: // the indexer's history says nothing of what a surge brought it
		reserve = max(reserve, min(s.Budget.RunLimit().Seconds(), s.plainReserve(), s.untilRefill()+grace))
	}
	return reserve + s.Memory.Forecast.Others
}

// keptFrom is all that a run must leave. For one that yields, that includes what the others will need.
func (s *Conditions) keptFrom(o *offer) float64 {
	if !o.yields() {
		return s.reserveFor(o)
	}
	f, left := &s.Memory.Forecast, s.untilRefill()
	theirs := f.demandAt(loadBidShare * s.bid(o))
	if o.class > load { // it brings nothing new, so nobody is to wait for its sake
		theirs = f.demandAt(0) + s.margin()*left/day
	}
	// Timers stretch to make room for it, down to their share.
	timers := min(f.Timers, timersShare*s.room())
	return max(s.reserveFor(o), min(s.cover(), left+grace)+f.Others+timers+theirs)
}

// margin is what resets and bulk runs leave at the start of a day, besides the forecast.
func (s *Conditions) margin() float64 {
	if !s.Memory.SawWholeDay() {
		return firstDayBulkMargin * s.quota()
	}
	return bulkMargin * s.quota()
}

// mustWaitForSlot reports whether an offer must let runs in flight end first.
func (s *Conditions) mustWaitForSlot(o *offer) bool {
	if s.Memory.Crowded() && o.class != urgent {
		if s.Unseen >= fewestSlots || o.class >= load && s.Running >= max(1, s.Memory.Width-1) {
			return true
		}
	}
	// Full passes whose cost is a guess go in waves: as many as could all last until the time limit.
	if o.estimate.Guessed && s.Budget.Limited && s.Guessed > 0 {
		worst := s.AtRisk + s.Budget.Within(o.estimate.Length) + s.atRisk(o)
		if worst.Seconds() > s.room()-s.keptFrom(o) {
			return true
		}
	}
	switch slots := s.slots(); {
	case o.class == urgent:
		return s.Running >= slots+fewestSlots
	case o.class >= timed:
		return s.Running >= slots-fewestSlots/2
	default:
		return s.Running >= slots
	}
}

// atRisk is how much longer than its estimate a guessed full pass could last today.
func (s *Conditions) atRisk(o *offer) time.Duration {
	if !o.estimate.Guessed {
		return 0
	}
	return max(0, min(s.Budget.RunLimit(), budget.FromSeconds(s.untilRefill()+grace))-o.estimate.Length)
}

func (s *Conditions) slots() int {
	if !s.Budget.Limited {
		return mostSlots
	}
	return min(max(int(s.Budget.Remaining.Seconds()/slotRuntime), fewestSlots), mostSlots)
}
