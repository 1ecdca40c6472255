package policy

import (
	"math"
	"slices"

	"indexgate/internal/traffic"
)

const (
	// The forecast is worked out at priceSteps prices, from 1 up, each priceRatio times the one before.
	priceSteps = 32
	priceRatio = 1.5
	// A forecast is taken to be wrong by about forecastError of itself, besides what chance adds.
	forecastError = 0.1
	// However much events ask for, timers may have timersShare of what is left.
	timersShare = 0.2
)

// Forecast is what a tick expects of the rest of the day. Arrivals go by it until the next tick.
type Forecast struct {
	// Price is the seconds of weighted waiting that it is worth to save one second of runtime.
	Price float64 `json:"price,omitempty"`
	// Demand is the runtime that ordinary runs would use before the refill at each price, those that wait
	// included. It is empty until an hour has been seen, and ends early where the rest makes no difference.
	Demand []int `json:"demand,omitempty"`
	// Arrivals is the runtime that triggers still to come would use at no price, and Daily the same for a whole day.
	Arrivals float64 `json:"arrivals,omitempty"`
	Daily    float64 `json:"daily,omitempty"`
	// Others is what runs that are not ours are expected to use, and Timers what timers will be given.
	Others float64 `json:"others,omitempty"`
	Timers float64 `json:"timers,omitempty"`
	// Stretch is how many times longer than asked the timers' intervals must be, or zero if they fit.
	Stretch float64 `json:"stretch,omitempty"`
	// Watched is for how long the fleet has been watched, faded as its triggers are.
	Watched float64 `json:"watched,omitempty"`
}

// demandAt is the demand at the highest step that is not above a price.
func (f *Forecast) demandAt(price float64) float64 {
	if len(f.Demand) == 0 {
		return 0
	}
	return float64(f.Demand[min(priceStep(price), len(f.Demand)-1)])
}

func priceStep(price float64) int {
	return min(int(math.Log(max(price, 1))/math.Log(priceRatio)), priceSteps-1)
}

// forecast replaces the last tick's forecast.
func (s *Conditions) forecast(fleet *traffic.Fleet, offers []offer) {
	m, f, left := &s.Memory, &s.Memory.Forecast, s.untilRefill()
	*f = Forecast{Watched: math.Round(m.Watched())}
	if !s.Budget.Limited {
		return
	}
	if m.HasHabits() {
		others := m.UsualOthers()
		f.Others = math.Round(min(others.Last(left), s.quota()/2))
	}
	room, timers := s.room()-f.Others-min(s.cover(), left+grace), fleet.Timers*left
	promised := min(timers, timersShare*max(room, 0))
	if f.Watched >= hour && len(fleet.Sample) > 0 {
		s.price(fleet, offers, room-promised)
	}
	f.Timers = math.Round(min(timers, max(promised, room-(1+forecastError)*f.demandAt(0))))
	if f.Timers < math.Round(timers) {
		f.Stretch = rounded(fleet.WeightedTimers * left / max(f.Timers, 1))
	}
}

// price sets the demand and the price. If the demand were certain, the price would be the lowest at which
// it fits the room. It is not, so this takes the mean of that price over the forecast's errors, by adding
// up each step times the chance that the budget would still fall short at it.
func (s *Conditions) price(fleet *traffic.Fleet, offers []offer, room float64) {
	m, f, left := &s.Memory, &s.Memory.Forecast, s.untilRefill()
	bursts := m.UsualBursts(fleet.Bursts / f.Watched * hour)
	coming := bursts.Last(left)

	// The fewer bursts are to come, the more their number and their sizes are a matter of chance.
	spread := math.Sqrt(forecastError*forecastError + 3/(coming+traffic.FewBursts))

	sample := make([]stream, len(fleet.Sample))
	for i, r := range fleet.Sample {
		sample[i] = s.stream(r.Member, 0)
		sample[i].triggers *= r.Count / fleet.Bursts // for each burst in the fleet
		f.Daily += sample[i].triggers * sample[i].costOfTrigger(&m.Habits, 0) * bursts.Last(day)
	}
	f.Daily, f.Arrivals = math.Round(f.Daily), math.Round(f.Daily*coming/max(bursts.Last(day), 1))

	backlog, cover := s.backlog(offers), s.cover()
	for step, price, below := 0, 1.0, 0.0; step < priceSteps; step, price, below = step+1, price*priceRatio, price {
		var arrivals float64
		for i := range sample {
			t := &sample[i]
			cost := t.costOfTrigger(&m.Habits, price)
			// Triggers that come this close to the refill wait for it, or are paid for by the reserve as that shrinks.
			closing := max(cover, price*cost/t.putOffWeight)
			arrivals += t.triggers * cost * max(0, coming-bursts.Last(closing))
		}
		f.Demand = append(f.Demand, int(arrivals+backlog[step]))
		risk := chanceOfMore(arrivals, spread, room-backlog[step])
		f.Price += risk * (price - below)
		// With so much to spare, a large load fits whatever the price.
		if f.Demand[step] == 0 || risk < 1e-6 && !slices.ContainsFunc(offers, func(o offer) bool { return o.yields() }) {
			break
		}
	}
	f.Price = rounded(f.Price)
}

// chanceOfMore is the chance that a log-normal quantity with the given median and spread exceeds a limit.
func chanceOfMore(median, spread, limit float64) float64 {
	switch {
	case median == 0 && limit >= 0:
		return 0
	case limit <= 0:
		return 1
	}
	return math.Erfc(math.Log(limit/median)/spread/math.Sqrt2) / 2
}

// costOfTrigger is a trigger's work, and its share of the overhead of the run that it would get at a price.
func (t *stream) costOfTrigger(habits *traffic.Habits, price float64) float64 {
	// A burst takes more runs the less silence it waits for. On average a little over half of it is in line.
	batch, steps := t.perBurst, t.burstSteps(habits, price, max(1, 0.6*t.perBurst))
	for _, chance := range habits.Resumes[min(steps, traffic.BurstSteps):traffic.BurstSteps] {
		batch *= 1 - chance
	}
	for _, chance := range habits.Resumes[traffic.BurstSteps:max(steps, traffic.BurstSteps)] {
		batch /= max(1-chance, leastResumes)
	}
	batch = max(batch, 1)
	// Gathering between bursts ends at the n for which 5n² + batch×n = 8 × worth × rate: see gathering.
	gathered := (math.Sqrt(batch*batch+160*t.worthOfOverhead(price)*t.perSecond) - batch) / 10
	return t.work + t.overhead/max(batch, gathered)
}

// backlog is the runtime of the waiting runs that would start before the refill at each price. It leaves
// out timers and the runs that yield.
func (s *Conditions) backlog(offers []offer) (runtime [priceSteps]float64) {
	left := s.untilRefill()
	for i := range offers {
		o, highest := &offers[i], math.Inf(1)
		if o.class == ordinary {
			highest = s.bid(o)
		}
		if o.class <= ordinary && highest >= 1 {
			runtime[priceStep(min(highest, math.MaxFloat32))] += min(o.length, s.Budget.RunLimit().Seconds(), left)
		}
	}
	for step := priceSteps - 2; step >= 0; step-- {
		runtime[step] += runtime[step+1]
	}
	return runtime
}

// rounded keeps a stored figure short.
func rounded(x float64) float64 { return math.Round(x*100) / 100 }
