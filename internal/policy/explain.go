package policy

import (
	"fmt"
	"time"

	"indexgate/internal/budget"
)

// Hold is why the policy keeps a candidate waiting.
type Hold int

// The holds.
const (
	ForTurn   Hold = iota // only the next tick, or runs in flight
	ForBudget             // the budget cannot spare the run yet; a workflow may withdraw on this
	ForMore               // to gather more triggers
)

// Wait says why a candidate has not started, and when it is expected to.
type Wait struct {
	Hold       Hold
	Why        string // a clause for the user
	ExpectedAt time.Time
}

// Explain accounts for one candidate, by the last tick's price and line.
func (s *Conditions) Explain(c *Candidate) Wait {
	o := s.offer(c)
	obstacle, line := s.obstacle(&o), &s.Memory.Line
	wait := Wait{Hold: ForBudget, Why: s.why(&o, obstacle), ExpectedAt: s.expectedAlone(&o, obstacle)}
	switch obstacle {
	case none:
		wait.Hold = ForTurn
	case noSlot:
		wait.Hold, wait.ExpectedAt = ForTurn, line.Today.at(o.rank(), wait.ExpectedAt)
	case moreTriggers:
		wait.Hold = ForMore
	case timerStretched:
	default:
		wait.ExpectedAt = line.Later.at(o.rank(), wait.ExpectedAt)
	}
	return wait
}

// GatheringUntil is when a candidate stops waiting for more triggers, if none comes. It is zero if it does not wait for any.
func (s *Conditions) GatheringUntil(c *Candidate) time.Time {
	if s.Memory.Forecast.Price == 0 || classOf(c) != ordinary {
		return time.Time{}
	}
	o := s.offer(c)
	if atMost, _ := s.gathering(&o); atMost > 0 {
		return s.in(atMost)
	}
	return time.Time{}
}

// expectedAlone is when an offer would start if no other run stood before it.
func (s *Conditions) expectedAlone(o *offer, obstacle obstacle) time.Time {
	switch obstacle {
	case none, noSlot:
		return s.in(minute)
	case moreTriggers:
		_, likely := s.gathering(o)
		return s.in(max(1, likely))
	case timerStretched: // the refill brings a new stretch
		return s.in(max(1, min(s.stretching(o), s.untilRefill())))
	default:
		return s.refill()
	}
}

func (s *Conditions) why(o *offer, obstacle obstacle) string {
	cost := func() string { return budget.Human(o.estimate.Length) }
	switch obstacle {
	case exceedsQuota:
		return fmt.Sprintf("its run of about %s is more than a whole day's budget can spare, so it goes first after the refill", cost())
	case reserved:
		return fmt.Sprintf("the budget cannot spare its run of about %s before the refill", cost())
	case othersFirst:
		return o.whyItYields() + ", so it goes after other runs, which are expected to need what is left of today's budget"
	case putOff:
		return "the budget is short today, and goes first to the runs that end the most waiting for their cost"
	case moreTriggers:
		return "the budget may run short today, so it waits for more triggers to share its run"
	case timerStretched:
		return fmt.Sprintf("timers ask for more than the budget can give, so its interval of %s is stretched to about %s",
			budget.Human(o.Every), budget.Human(o.Every+budget.FromSeconds(between(o.Since, s.Now)+s.stretching(o))))
	case noSlot:
		return "only so many runs may be in flight at once, and it waits for one of them to end"
	default:
		return "it starts at the next tick"
	}
}

func (o *offer) whyItYields() string {
	switch {
	case o.class == bulk:
		return "its priority is bulk"
	case o.Costs.Unfinished:
		return "it carries on a large load that reached the time limit"
	}
	return "it processes every document again after a reset"
}

// Outlook is the rest of the day as the policy expects it, and acts on it.
type Outlook struct {
	// Reserve is what ordinary runs must leave now.
	Reserve time.Duration
	// Expected is the runtime that will be asked for before the refill: by runs in flight, runs that wait,
	// triggers still to come, timers and others' runs. It may be more than is left.
	Expected time.Duration
	// RunsOutAt is when the budget would be down to the reserve if nothing were held back, or zero if it lasts.
	RunsOutAt time.Time
	// ClearsAt is when the last waiting run is expected to start, or zero if none waits.
	ClearsAt time.Time
}

// Outlook combines the last tick's forecast with the runs that wait now.
func (s Conditions) Outlook(waiting []Candidate) (out Outlook) {
	f, left, offers := &s.Memory.Forecast, s.untilRefill(), s.offers(waiting)
	known := s.Committed.Seconds()
	for i := range offers {
		if !offers[i].timed() {
			known += offers[i].length
		}
	}
	coming := f.Arrivals + f.Timers + f.Others
	out.Expected = budget.FromSeconds(known + coming).Round(time.Second)
	if s.Budget.Limited {
		out.Reserve = budget.FromSeconds(s.reserve() + f.Others).Round(time.Second)
		// By the refill the reserve has shrunk to the grace.
		if spare := s.Budget.Remaining.Seconds() - known; spare-coming < grace {
			out.RunsOutAt = s.in(left * min(1, max(0, spare-s.reserve())/max(coming, 1))).Truncate(time.Second)
		}
	}
	starts, held := s.serve(offers)
	if _, out.ClearsAt = s.lineUp(held); len(starts) > 0 && out.ClearsAt.IsZero() {
		out.ClearsAt = s.in(minute)
	}
	return out
}
