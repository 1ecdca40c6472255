package traffic

import (
	"math"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/run"
)

const (
	// firstSilence is the shortest gap between triggers that is counted, since the settle time covers shorter
	// ones. Each further step of silence is twice as long: 1, 2, 4, 8 and 16 minutes.
	firstSilence = 30.0
	silenceSteps = 5
	// BurstSteps is how many steps of silence end a burst. They come to 4 minutes.
	BurstSteps = 3
)

// Profile is what is remembered of one indexer. It is stored as JSON in the indexer's record,
// and copied by assignment.
type Profile struct {
	// At is when its last trigger came. The four figures that follow had faded until then.
	At       time.Time `json:"at"`
	Triggers float64   `json:"triggers"`
	Bursts   float64   `json:"bursts,omitempty"`
	Waited   float64   `json:"waited,omitempty"`  // summed over the triggers that were served
	Overrun  float64   `json:"overrun,omitempty"` // the most by which a run outlasted its estimate
	// BurstAt is when its last burst began, in Unix seconds.
	BurstAt int64 `json:"burstAt,omitempty"`
	// Gaps counts the gaps between its triggers that ended in each step of silence, and then the longer ones.
	Gaps [silenceSteps + 1]uint8 `json:"gaps,omitzero"`
	// SurgeExtra is what its runs cost beyond the usual in the last surge that touched it, which began at Surge.
	Surge      time.Time `json:"surge,omitzero"`
	SurgeExtra float64   `json:"surgeExtra,omitempty"`
}

// Triggered returns the profile after a trigger has come. Timers, resets and bulk triggers are
// no part of the traffic that is forecast, and are to be left out.
func (p Profile) Triggered(now time.Time) Profile {
	gap, kept := between(p.At, now), fade(p.At, now)
	p.At, p.Triggers, p.Bursts = now.Truncate(time.Second), p.Triggers*kept+1, p.Bursts*kept
	p.Waited, p.Overrun = p.Waited*kept, p.Overrun*kept
	if gap >= firstSilence {
		step := min(int(math.Log2(gap/firstSilence)), silenceSteps)
		if p.Gaps[step]++; p.Gaps[step] == math.MaxUint8 { // which also lets old habits fade
			for i := range p.Gaps {
				p.Gaps[i] /= 2
			}
		}
		if step >= BurstSteps {
			p.Bursts, p.BurstAt = p.Bursts+1, now.Unix()
		}
	}
	// Four decimals keep the stored figures short, and still let them fade between triggers that come often.
	for _, figure := range []*float64{&p.Triggers, &p.Bursts, &p.Waited, &p.Overrun} {
		*figure = math.Round(*figure*1e4) / 1e4
	}
	return p
}

// Sample is one of our own runs that has ended.
type Sample struct {
	Entry    run.Entry
	Cause    run.Cause
	Estimate time.Duration // what was set aside for it
	Triggers int           // how many it served
	Since    time.Time     // when the oldest arrived
	Waited   time.Duration // their summed waiting until it was allowed
	Large    bool          // it was a full pass, or carried on from a run that reached the time limit
}

// Learn returns an indexer's costs and profile after a run.
func (h *History) Learn(costs cost.Model, p Profile, r Sample, peers cost.Peers) (cost.Model, Profile) {
	length := cost.Bound(r.Entry.Length(), budget.DedicatedRunLimit)
	if overrun := (length - r.Estimate).Seconds(); overrun > p.Overrun {
		p.Overrun = math.Round(overrun)
	}
	if r.Cause != run.Finished || r.Triggers < 1 || r.Large {
		return costs, p
	}
	p.Waited += math.Round(r.Waited.Seconds())
	if surge := &h.Surge; surge.Touched(r.Since, r.Entry.Start) {
		if !p.Surge.Equal(surge.From) {
			p.Surge, p.SurgeExtra = surge.From, 0
		}
		p.SurgeExtra += math.Round((length - costs.Rate(peers).Length(r.Triggers)).Seconds())
		return costs, p
	}
	costs.Served = costs.Served.Add(length, r.Triggers)
	return costs, p
}

// Activity measures an indexer's traffic. It lies between its counts of triggers and of bursts, since
// an upload of a thousand files is more than one file, and less than a thousand uploads.
func (p *Profile) Activity() float64 {
	return math.Sqrt(p.Triggers * max(p.Bursts, min(p.Triggers, 1)))
}

// Kept is the share of the profile's faded figures that is left at a moment.
func (p *Profile) Kept(now time.Time) float64 { return fade(p.At, now) }

// Silence is the time from a trigger to the end of so many steps of silence. It is also the length of the next step.
func Silence(steps int) float64 { return firstSilence * float64(int(1)<<steps) }
