package plan

import (
	"cmp"
	"slices"
	"time"

	"indexgate/internal/budget"
)

// imminent is the longest interval whose next run is so near that a write which starts it early costs nothing.
const imminent = 15 * time.Minute

// Writes is a plan's changes, set against the budget. Whether a write starts a run is unknown, so
// each is taken to.
type Writes struct {
	// Now can be written, and Later must wait for the budget. Each holds places in Plan.Items.
	Now, Later []int
	// MayStart is the runtime of the runs that all the changes could start.
	MayStart time.Duration
}

// Writes applies the rule to each change, the greatest saving first. Two kinds of write always go ahead:
// any in a lockout, when the service refuses runs, and one that slows a schedule whose next run is imminent.
func (p Plan) Writes(d budget.Decision) Writes {
	var changes []int
	for i, it := range p.Items {
		if it.Changes() {
			changes = append(changes, i)
		}
	}
	saving := func(i int) time.Duration { it := p.Items[i]; return it.Daily(it.Before) - it.Daily(it.After) }
	slices.SortStableFunc(changes, func(a, b int) int { return cmp.Compare(saving(b), saving(a)) })

	var w Writes
	claim := d.Claim
	var charged []int
	for _, i := range changes {
		it := p.Items[i]
		w.MayStart += it.NextRun
		if d.Budget.Exhausted || it.NextRun == 0 || it.slowsImminentRun() {
			w.Now, claim.Committed = append(w.Now, i), claim.Committed+it.NextRun
		} else {
			charged = append(charged, i)
		}
	}
	for _, i := range charged {
		if claim.Estimated = p.Items[i].NextRun; budget.Decide(d.Budget, claim).Allowed {
			w.Now, claim.Committed = append(w.Now, i), claim.Committed+claim.Estimated
		} else {
			w.Later = append(w.Later, i)
		}
	}
	return w
}

func (it Item) slowsImminentRun() bool {
	return it.Before != nil && it.Before.Interval <= imminent && (it.After == nil || it.After.Interval > it.Before.Interval)
}
