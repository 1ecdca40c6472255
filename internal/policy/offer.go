package policy

import (
	"cmp"
	"math"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/traffic"
)

const (
	// An indexer's waiting counts for more the quieter it is, so that a busy one cannot crowd out the others.
	// Against gathering, a trigger counts once, and quietBonus times more for an indexer of typical activity.
	quietBonus = 20.0
	// Against being put off, it counts putOffWeight times for a typical indexer, since tomorrow must pay for
	// the work all the same. However busy the indexer, it keeps leastPutOffShare of that.
	putOffWeight     = 10.0
	leastPutOffShare = 0.1
	// leastActivity is added to each indexer's relative activity, so that no weight is unbounded.
	leastActivity = 0.2
	// An indexer's weight doubles once its mean wait reaches patience, which evens out the waits.
	patience = 90 * minute
	// A step of silence is part of a burst while at least this share of silences end in it.
	leastResumes = 0.04
)

// class is a run's standing. A lower one goes first.
type class int

const (
	urgent   class = iota
	overdue        // the one that has waited longest, if that is over a day
	awaited        // subject to the rule alone
	ordinary       // subject to the price
	timed          // asked for by a timer, and subject to the stretch
	load           // carries on from a run that reached the time limit
	fullPass       // follows a reset
	bulk
)

// stream is how an indexer's triggers come, what they cost, and what their waiting counts for.
type stream struct {
	triggers  float64 // its faded count of them
	perBurst  float64
	perSecond float64 // leaving out the latest burst, which is no evidence of another

	overhead, work float64 // of a run, and of a trigger
	// gatherWeight and putOffWeight are what a second of one trigger's waiting counts for.
	gatherWeight, putOffWeight float64
}

// stream describes an indexer whose triggers in line have waited for so long in all. This is the one
// place where waiting is weighed.
func (s *Conditions) stream(m *traffic.Member, waited float64) stream {
	p, habits, rate := m.Profile, &s.Memory.Habits, m.Costs.Rate(s.Peers)
	kept, span := p.Kept(s.Now), s.Memory.Forecast.Watched+hour
	t := stream{
		triggers: p.Triggers * kept, perBurst: max(1, p.Triggers/max(p.Bursts, 1)),
		overhead: rate.Overhead.Seconds(), work: rate.PerTrigger.Seconds(),
	}
	t.perSecond = max(0, p.Bursts*kept-1) * t.perBurst / span

	relative := p.Activity()*kept/cmp.Or(habits.Activity, 1) + leastActivity
	meanWait := (p.Waited*kept + waited) / (t.triggers + 2) // two that did not wait, so that one long wait is no record
	weight := cmp.Or(m.Weight, 1) * (1 + meanWait/patience)
	t.gatherWeight = weight * (1 + quietBonus/(relative*relative))
	t.putOffWeight = weight * putOffWeight * (leastPutOffShare + 1/relative)
	return t
}

// worthOfOverhead is the summed waiting that is worth as much, at a price, as saving one run's overhead.
func (t *stream) worthOfOverhead(price float64) float64 { return price * t.overhead / t.gatherWeight }

// burstSteps is how many steps of silence so many triggers should wait through. A step is worth it if the
// chance that a trigger comes in it, and shares the overhead, outweighs their waiting.
func (t *stream) burstSteps(habits *traffic.Habits, price, triggers float64) (steps int) {
	worth := t.worthOfOverhead(price)
	for _, chance := range habits.Resumes {
		if chance < leastResumes || chance*worth <= triggers*traffic.Silence(steps) {
			break
		}
		steps++
	}
	return steps
}

// offer is a candidate with what the policy makes of it.
type offer struct {
	*Candidate
	stream
	index int
	class class
	// estimate is set aside for the run, and length is how long all its work is likely to take.
	estimate cost.Estimate
	length   float64
}

func (s *Conditions) offer(c *Candidate) offer {
	o := offer{Candidate: c, stream: s.stream(&c.Member, c.Waited.Seconds()), class: classOf(c), estimate: s.estimate(c)}
	o.length = o.overhead + float64(c.Triggers)*o.work + s.surcharge(c)
	if c.Estimate > 0 || c.large() {
		o.length = o.cost()
	}
	if c.Costs.Unfinished { // the next run will serve only some of its triggers
		o.length = max(o.length, float64(c.Triggers)*o.work)
	}
	return o
}

// Cost is the runtime to set aside for a candidate's run.
func (s *Conditions) Cost(c *Candidate) time.Duration { return s.estimate(c).Length }

func (s *Conditions) estimate(c *Candidate) cost.Estimate {
	limit, estimate := s.Budget.RunLimit(), cost.Estimate{Length: c.Estimate}
	if c.Estimate <= 0 {
		estimate = c.Costs.EstimateFor(c.Triggers, c.Reset, s.Peers, limit)
		if !c.large() {
			estimate.Length += budget.FromSeconds(s.surcharge(c))
		}
	}
	estimate.Length = cost.Bound(max(estimate.Length, c.AtLeast), limit)
	return estimate
}

func (s *Conditions) surcharge(c *Candidate) float64 {
	if !c.Polled && s.Memory.Surge.Touched(c.Since, s.Now) {
		return s.Memory.Surge.Extra
	}
	return 0
}

// large reports whether the run is a full pass, or carries on from one that reached the time limit.
func (c *Candidate) large() bool { return c.Reset || c.Costs.PassDue || c.Costs.Unfinished }

// timed reports whether only a timer asks for the run.
func (c *Candidate) timed() bool { return c.Polled && c.Every > 0 }

func classOf(c *Candidate) class {
	switch {
	case c.Priority == budget.Urgent && !c.timed(): // timers must not spend the reserve
		return urgent
	case c.Priority == budget.Bulk:
		return bulk
	case c.Awaited:
		return awaited
	case c.Reset:
		return fullPass
	case c.large():
		return load
	case c.timed():
		return timed
	}
	return ordinary
}

func (o *offer) cost() float64 { return o.estimate.Length.Seconds() }

// yields reports whether the run must leave what the others will need. That goes for the next two hours
// of an urgent load too, which could otherwise shut everyone else out.
func (o *offer) yields() bool { return o.class >= load || o.class == urgent && o.Costs.Unfinished }

// urgency is the weighted waiting that each second of delay causes, for each second of the run.
func (o *offer) urgency() float64 { return o.putOffWeight * float64(o.Triggers) / max(o.length, 1) }

// bid is the price above which it is better to put the run off until the refill.
func (s *Conditions) bid(o *offer) float64 { return o.urgency() * s.untilRefill() }

// gathering is how much longer an ordinary run should wait for more triggers: at most, if none comes,
// and most likely.
func (s *Conditions) gathering(o *offer) (atMost, likely float64) {
	f, n := &s.Memory.Forecast, float64(o.Triggers)
	if f.Price == 0 || o.Polled || o.length >= s.Budget.RunLimit().Seconds() {
		return 0, 0
	}
	if steps := o.burstSteps(&s.Memory.Habits, f.Price, n); steps > 0 && !o.Profile.At.After(s.in(minute)) {
		atMost = max(0, traffic.Silence(steps)-s.Now.Sub(o.Profile.At).Seconds())
	}
	// Between bursts, it waits until the waiting so far, and a part of what the next burst would add,
	// is worth one overhead.
	rate := o.perSecond
	if rate == 0 {
		return atMost, atMost
	}
	short := o.worthOfOverhead(f.Price) - o.Waited.Seconds() - n*(n+o.perBurst)/(8*rate)
	if short <= 0 {
		return atMost, atMost
	}
	// As triggers keep coming, that sum grows by slope×t + 5/8×rate×t² in t seconds.
	slope := 1.25*n + o.perBurst/8
	return max(atMost, short/n), max(atMost, (math.Sqrt(slope*slope+2.5*rate*short)-slope)/(1.25*rate))
}

// stretching is how much longer a timer's run should wait, so that its interval grows by the day's stretch.
func (s *Conditions) stretching(o *offer) float64 {
	if !o.timed() || s.Memory.Forecast.Stretch == 0 {
		return 0
	}
	stretch := s.Memory.Forecast.Stretch / cmp.Or(o.Weight, 1)
	return max(0, (stretch-1)*o.Every.Seconds()-between(o.Since, s.Now))
}
