package policy

import (
	"indexgate/internal/budget"
)

const (
	// Any run may turn out long, and cannot be stopped. The reserve covers the longest seen lately with
	// some slack for urgent runs meanwhile, and at least leastCover, but no more than mostCover of the quota.
	coverSlack = 1.2
	leastCover = 45 * minute
	mostCover  = 1.0 / 3
	// Large loads come weeks apart, so after one the reserve allows for another for this long.
	loadRecall = 30 * day
	// grace is added to the time until the refill, which may come late.
	grace = 10 * minute
	// Yielding runs leave this share of the quota at the start of the window, and less as it passes,
	// against a forecast that is too low; more until every hour of the day has been seen.
	margin      = 0.15
	blindMargin = 0.40
	// A load leaves this much for each other load under way, so that they finish one after another
	// rather than all at the end.
	loadAhead = 8 * hour
	// spillShare bounds what runs that cross midnight may take from the next window.
	spillShare = 1.0 / 3
)

// obstacle is what keeps a run from starting.
type obstacle int

const (
	none      obstacle = iota
	rule               // it would eat into the reserve
	tooDear            // as rule, and no whole window could allow it
	needed             // it yields, and the others will need the budget
	putOff             // the budget is short, and is worth more to others
	gathering          // it is worth waiting for more triggers
	pace               // enough runs are in flight
)

// obstacle returns the first thing in an offer's way.
func (s *Situation) obstacle(o *offer) obstacle {
	if s.Budget.Limited {
		charge, price := s.charge(o), s.Memory.Plan.Price
		claim := budget.Claim{Committed: s.Committed, Estimated: budget.FromSeconds(charge), Reserve: budget.FromSeconds(s.reserveFor(o))}
		switch allowed := budget.Decide(s.Budget, claim).Allowed; {
		case !allowed && s.tooDear(o):
			return tooDear
		case !allowed:
			return rule
		case o.yields() && s.room()-charge < s.keptFrom(o):
			return needed
		case o.class == ordinary && o.putOff < min(price, o.gather):
			return putOff
		case o.class == ordinary && o.bid() < price:
			return gathering
		}
	}
	if s.paced(o) {
		return pace
	}
	return none
}

// charge is the part of an offer's cost that is set against this window. An awaited run is charged in full,
// as the Action would charge it without the function.
func (s *Situation) charge(o *offer) float64 {
	switch left := s.left(); {
	case o.class == overdue || o.class == urgent && s.tooDear(o) && o.Since.Before(s.Budget.Start):
		return min(o.cost, s.wholeDay(o))
	case left > 0 && !o.Awaited && float64(s.Running+1)*o.cost <= spillShare*s.quota():
		return min(o.cost, left+grace)
	}
	return o.cost
}

// wholeDay is what a run can be given at a refill, with a little left for runs that crossed it.
func (s *Situation) wholeDay(o *offer) float64 {
	return 0.9 * (s.quota() - max(s.reserveFor(o), s.plainReserve()))
}

func (s *Situation) tooDear(o *offer) bool {
	return o.cost > s.quota()-max(s.plainReserve(), s.cover())
}

// reserveFor is what a run must leave. An urgent run may spend it all.
func (s *Situation) reserveFor(o *offer) float64 {
	reserve := max(s.plainReserve()*s.left()/day, s.cushion())
	switch {
	case o.class == urgent && !o.yields():
		return 0
	case o.class <= overdue:
		return reserve
	case o.Awaited: // as the Action decides without the function
		reserve = max(reserve, s.plainReserve())
	case s.Memory.Surge.touched(o.Since, s.Now): // the indexer's history says nothing of what the surge brought it
		reserve = max(reserve, min(budget.SharedRunLimit.Seconds(), s.plainReserve(), s.left()+grace))
	}
	return reserve + s.Memory.Plan.Others
}

func (s *Situation) plainReserve() float64 { return budget.DefaultReserve.Share * s.quota() }

// cover is the longest surprise that the reserve allows for. With no forecast it is the whole plain reserve.
func (s *Situation) cover() float64 {
	least := s.plainReserve()
	switch m := &s.Memory; {
	case !m.Plan.Forecast:
	case between(m.LoadAt, s.Now) < loadRecall:
		least = min(least, coverSlack*budget.SharedRunLimit.Seconds())
	default:
		least = min(least, leastCover)
	}
	return max(least, min(coverSlack*s.Memory.longest(), mostCover*s.quota()))
}

// cushion is the part of the cover that a run can still use before the refill.
func (s *Situation) cushion() float64 { return min(s.cover(), s.left()+grace) }

// keptFrom is all that a run must leave. For one that yields, it has what the others will need.
func (s *Situation) keptFrom(o *offer) float64 {
	plan := &s.Memory.Plan
	if !o.yields() {
		return s.reserveFor(o)
	}
	share, theirs := blindMargin, plan.Needed
	if o.class == urgent {
		share = 0
	} else if s.Memory.hoursSeen() == len(hourly{}) {
		share = margin
	}
	if o.Priority == budget.Bulk || o.Reset { // it brings nothing new, so nobody is to wait for its sake
		theirs = plan.Wanted
	}
	if o.class == yielding && o.Costs.Unfinished && plan.Forecast {
		theirs += float64(s.Loads) * min(loadAhead, max(0, s.left()-o.cost))
	}
	return max(s.reserveFor(o), s.cushion()+plan.Others+theirs+share*s.quota()*s.left()/day)
}
