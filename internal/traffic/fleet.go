package traffic

import (
	"cmp"
	"math"
	"time"

	"indexgate/internal/cost"
)

// sampleSize is how many indexers a forecast is worked out for, so that it takes as long for 3,000 as for 30.
const sampleSize = 64

// Habits is what the fleet's indexers have in common.
type Habits struct {
	// Activity is the geometric mean of the indexers' activity.
	Activity float64 `json:"activity,omitempty"`
	// Resumes is the chance that a trigger comes during each step of silence, if none came before it.
	Resumes [silenceSteps]float64 `json:"resumes,omitzero"`
	// Overrun is the most by which a run has outlasted its estimate lately.
	Overrun float64 `json:"overrun,omitempty"`
}

// Member is what is known of an indexer, whether or not it waits. It is only read.
type Member struct {
	Weight  float64       // how much its waiting counts; zero stands for 1
	Every   time.Duration // its timer's interval, or zero
	Costs   *cost.Model
	Profile *Profile
}

// Fleet sums up every indexer, for one tick.
type Fleet struct {
	// Bursts is the sum of the indexers' faded counts of them.
	Bursts float64
	Sample []Representative
	// Timers is the runtime that timers ask for in each second, and WeightedTimers the same by their weights.
	Timers, WeightedTimers float64

	habits    Habits
	newBursts int // that began since the last tick
	surge     surgeRuns
}

// Representative is an indexer that stands for Count indexers like it.
type Representative struct {
	*Member
	Count float64
}

// Survey sums up the fleet.
func (h *History) Survey(members []Member, peers cost.Peers, now time.Time) (f Fleet) {
	var gaps [silenceSteps + 1]float64
	var active, logActivity, runtime float64
	runtimes := make([]float64, len(members))
	for i := range members {
		m := &members[i]
		p, rate := m.Profile, m.Costs.Rate(peers)
		if every := m.Every.Seconds(); every > 0 && between(p.At, now) > every { // any run restarts a timer
			asked := min(1, rate.Length(1).Seconds()/every)
			f.Timers, f.WeightedTimers = f.Timers+asked, f.WeightedTimers+asked*cmp.Or(m.Weight, 1)
		}
		f.surge.add(p)
		kept := fade(p.At, now)
		f.habits.Overrun = max(f.habits.Overrun, math.Round(p.Overrun*kept))
		if p.Triggers*kept == 0 {
			continue
		}
		if p.BurstAt > h.At.Unix() && p.BurstAt <= now.Unix() {
			f.newBursts++
		}
		bursts := max(p.Bursts, 1) * kept
		active, logActivity = active+1, logActivity+math.Log(p.Activity()*kept)
		runtimes[i] = p.Triggers*kept*rate.PerTrigger.Seconds() + bursts*rate.Overhead.Seconds()
		f.Bursts, runtime = f.Bursts+bursts, runtime+runtimes[i]
		addGaps(&gaps, p)
	}
	if runtime == 0 {
		return f
	}
	f.habits.Activity = rounded(math.Exp(logActivity / active))
	longer := gaps[silenceSteps]
	for step := silenceSteps - 1; step >= 0; step-- {
		longer += gaps[step]
		f.habits.Resumes[step] = rounded(gaps[step] / max(longer, 1))
	}
	f.Sample = sample(members, runtimes, runtime/sampleSize)
	return f
}

// addGaps counts each indexer about once however busy it is. Otherwise the short gaps between a busy
// indexer's unrelated triggers would pass for bursts.
func addGaps(gaps *[silenceSteps + 1]float64, p *Profile) {
	total := 3.0 // so that an indexer with few gaps counts for less
	for _, count := range p.Gaps {
		total += float64(count)
	}
	for step, count := range p.Gaps {
		gaps[step] += float64(count) / total
	}
}

// sample lays the indexers' runtimes end to end, and picks the indexer at each stride.
func sample(members []Member, runtimes []float64, stride float64) (picked []Representative) {
	along := stride / 2
	for i, runtime := range runtimes {
		if along += runtime; along >= stride {
			strides := math.Floor(along / stride)
			along -= strides * stride
			picked = append(picked, Representative{&members[i], strides * stride / runtime})
		}
	}
	return picked
}
