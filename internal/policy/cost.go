package policy

import (
	"cmp"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/run"
)

// fleetRuns is how many of an indexer's own runs it takes to count for as much as the fleet's figures.
const fleetRuns = 3

// Cost is the runtime to set aside for a candidate's run.
func Cost(s Situation, c Candidate) time.Duration { return s.cost(&c) }

// cost goes by the indexer's own history, however short, since that is the safe figure for the rule.
func (s *Situation) cost(c *Candidate) time.Duration {
	if c.Estimate > 0 {
		return run.Bound(c.Estimate, s.Budget.RunLimit())
	}
	cost := c.Costs.Estimate(c.Reset, run.Peers{Usual: s.Peers.Usual, FullPass: cmp.Or(s.Peers.FullPass, s.Peers.Usual, run.DefaultEstimate)}, s.Budget.RunLimit()).Length
	if c.large() {
		return cost
	}
	seconds := cost.Seconds()
	if p := &c.Profile; p.Batch > 0 { // more triggers than usual mean more work, and fewer less
		seconds = max(seconds+(float64(c.Triggers)-p.Batch)*s.Memory.Plan.Work, min(p.Shortest, seconds))
	}
	return run.Bound(budget.FromSeconds(seconds+s.surcharge(c)), s.Budget.RunLimit())
}

// likelyCost is the figure to bid and plan with. A quiet indexer's few runs say less of its next than
// the fleet's do, and one long run must not put it last for days.
func (s *Situation) likelyCost(c *Candidate, cost float64) float64 {
	plan := &s.Memory.Plan
	if c.Estimate > 0 || c.large() || plan.Overhead == 0 {
		return cost
	}
	return run.Bound(budget.FromSeconds(plan.usualCost(&c.Profile, c.Triggers)+s.surcharge(c)), s.Budget.RunLimit()).Seconds()
}

func (s *Situation) surcharge(c *Candidate) float64 {
	if s.Memory.Surge.touched(c.Since, s.Now) {
		return s.Memory.Surge.Extra
	}
	return 0
}

// usualCost is the fleet's cost of a run for so many triggers, scaled by how the indexer's runs have compared with it.
func (p *Plan) usualCost(of *Profile, triggers int) float64 {
	fleet := func(triggers float64) float64 { return p.Overhead + triggers*p.Work }
	prior := fleetRuns * fleet(1)
	return fleet(float64(triggers)) * (of.Runs*of.Length + prior) / (of.Runs*fleet(of.Batch) + prior)
}

// large reports whether the run is a full pass, or carries on from one that reached the time limit.
func (c *Candidate) large() bool { return c.Reset || c.Costs.PassDue || c.Costs.Unfinished }
