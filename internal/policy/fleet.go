package policy

import (
	"cmp"
	"math"
	"time"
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

// Fleet sums up every indexer, for one tick.
type Fleet struct {
	habits Habits
	// bursts is the indexers' faded count of them, and newBursts how many began since the last tick.
	bursts    float64
	newBursts int
	sample    []representative
	// timers is the runtime that timers ask for in each second, and weightedTimers the same by their weights.
	timers, weightedTimers float64
	surge                  surgeRuns
}

// representative is an indexer that stands for count indexers like it.
type representative struct {
	*Member
	count float64
}

// Survey sums up the fleet.
func (s *Conditions) Survey(members []Member) (f Fleet) {
	var gaps [silenceSteps + 1]float64
	var active, logActivity, runtime float64
	runtimes := make([]float64, len(members))
	for i := range members {
		m := &members[i]
		p, rate := m.Profile, m.Costs.Rate(s.Peers)
		if every := m.Every.Seconds(); every > 0 && between(p.At, s.Now) > every { // any run restarts a timer
			asked := min(1, rate.Length(1).Seconds()/every)
			f.timers, f.weightedTimers = f.timers+asked, f.weightedTimers+asked*cmp.Or(m.Weight, 1)
		}
		f.surge.add(p)
		kept := fade(p.At, s.Now)
		f.habits.Overrun = max(f.habits.Overrun, math.Round(p.Overrun*kept))
		if p.Triggers*kept == 0 {
			continue
		}
		if p.BurstAt > s.Memory.At.Unix() && p.BurstAt <= s.Now.Unix() {
			f.newBursts++
		}
		bursts := max(p.Bursts, 1) * kept
		active, logActivity = active+1, logActivity+math.Log(p.activity()*kept)
		runtimes[i] = p.Triggers*kept*rate.PerTrigger.Seconds() + bursts*rate.Overhead.Seconds()
		f.bursts, runtime = f.bursts+bursts, runtime+runtimes[i]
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
	f.sample = sample(members, runtimes, runtime/sampleSize)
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
func sample(members []Member, runtimes []float64, stride float64) (picked []representative) {
	along := stride / 2
	for i, runtime := range runtimes {
		if along += runtime; along >= stride {
			strides := math.Floor(along / stride)
			along -= strides * stride
			picked = append(picked, representative{&members[i], strides * stride / runtime})
		}
	}
	return picked
}

// watched is for how long the fleet has been watched, faded as its triggers are.
func watched(since, now time.Time) float64 { return memorySpan * (1 - fade(since, now)) }
