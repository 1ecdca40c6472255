package policy

import (
	"cmp"

	"indexgate/internal/budget"
)

const (
	// One run may be in flight for each exposure that is left, so that a deployment that makes every
	// run dearer than its estimate is noticed in time. That is 72 at the start of a 24-hour quota.
	exposure = 20 * minute
	// However little or much is left, the limit is between these.
	fewestSlots = 8
	mostSlots   = 100
	// crowdedFor is how long a service is treated gently after it kept runs queued.
	crowdedFor = 2 * day
)

// paced reports whether an offer must let runs in flight end first.
func (s *Situation) paced(o *offer) bool {
	slots := s.slots()
	switch o.class {
	case urgent:
		slots += fewestSlots
	case yielding:
		slots -= fewestSlots / 2
	default:
	}
	if s.crowded() && o.class != urgent {
		if s.Unseen >= fewestSlots || o.class == yielding && s.Running >= max(1, s.Memory.Width-1) {
			return true
		}
	}
	// Until an indexer has made a full pass its cost is a guess, so each may last until the time limit.
	if guessed := o.Reset && cmp.Or(o.Estimate, o.Costs.AfterReset) == 0; guessed && s.Budget.Limited && s.Passes > 0 {
		if float64(s.Passes+1)*min(budget.SharedRunLimit.Seconds(), s.left()+grace) > s.room()-s.keptFrom(o) {
			return true
		}
	}
	return s.Running >= slots
}

func (s *Situation) slots() int {
	if !s.Budget.Limited {
		return mostSlots
	}
	return min(max(int(s.Budget.Remaining.Seconds()/exposure), fewestSlots), mostSlots)
}

func (s *Situation) crowded() bool {
	return s.Memory.Width > 0 && between(s.Memory.CrowdedAt, s.Now) < crowdedFor
}
