package policy

import (
	"cmp"
	"math"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/run"
)

const (
	// recall is how long the past takes to fade to about a third. A week has every kind of day in it.
	recall = 7 * day
	// mostRuns is how many runs an indexer's means stand for, at most, so that they follow a change.
	mostRuns = 10
	// overheadShare is how much of an indexer's shortest run is taken for overhead. That run did some work too.
	overheadShare = 0.8
)

// Profile is what the policy remembers of one indexer. It is stored as JSON in the indexer's record,
// and copied by assignment.
type Profile struct {
	// Triggers counts those that were served, and Waited sums their waiting; both had faded until At.
	Triggers float64   `json:"triggers"`
	Waited   float64   `json:"waited,omitempty"`
	At       time.Time `json:"at"`
	// Length and Batch are the mean length of its last Runs ordinary runs, and how many triggers each
	// served. Shortest is the length of the shortest.
	Runs     float64 `json:"runs,omitempty"`
	Length   float64 `json:"length,omitempty"`
	Batch    float64 `json:"batch,omitempty"`
	Shortest float64 `json:"shortest,omitempty"`
	// SurgeExtra is what its runs cost beyond the usual in the last surge that touched it, which began at Surge.
	Surge      time.Time `json:"surge,omitzero"`
	SurgeExtra float64   `json:"surgeExtra,omitempty"`
}

// Sample is one of our own runs that has ended.
type Sample struct {
	Entry    run.Entry
	Cause    run.Cause
	Triggers int           // how many it served
	Since    time.Time     // when the oldest arrived
	Waited   time.Duration // their summed waiting until it was allowed
	Large    bool          // it was a full pass, or carried on from a run that reached the time limit
}

// Learn returns an indexer's profile after a run.
func (m *Memory) Learn(p Profile, s Sample) Profile {
	if s.Cause != run.Finished || s.Triggers < 1 {
		return p
	}
	served, kept := float64(s.Triggers), fade(p.At, s.Entry.Start)
	p.Triggers, p.Waited, p.At = tidy(p.Triggers*kept+served), math.Round(p.Waited*kept), s.Entry.Start.Truncate(time.Second)
	if s.Large {
		return p
	}
	p.Waited += math.Round(s.Waited.Seconds())
	length := run.Bound(s.Entry.Length(), budget.SharedRunLimit).Seconds()
	if m.Plan.Overhead > 0 && m.Surge.touched(s.Since, s.Entry.Start) {
		if !p.Surge.Equal(m.Surge.From) {
			p.Surge, p.SurgeExtra = m.Surge.From, 0
		}
		p.SurgeExtra = math.Round(p.SurgeExtra + length - m.Plan.usualCost(&p, s.Triggers))
		return p
	}
	p.Runs = min(p.Runs+1, mostRuns)
	p.Length, p.Batch = tidy(p.Length+(length-p.Length)/p.Runs), tidy(p.Batch+(served-p.Batch)/p.Runs)
	p.Shortest = tidy(min(cmp.Or(p.Shortest, length), length))
	return p
}

// overhead is what each of its runs costs whatever the work, or zero if that is unknown.
func (p *Profile) overhead() float64 { return p.Shortest * overheadShare }

// meanWait is the indexer's mean wait with some more triggers. It counts two besides that did not wait,
// so that one long wait does not make a record.
func (p *Profile) meanWait(triggers, waited float64) float64 {
	return (p.Waited + waited) / (p.Triggers + triggers + 2)
}

// Fleet sorts the indexers into bands by how many triggers they get, each 1.4 times the one before, so
// that a forecast takes as long for 3,000 as for 30. The zero value is empty.
type Fleet struct {
	// All but the triggers themselves are summed over the triggers.
	bands [32]struct{ triggers, peers, overhead, waited float64 }
	work  float64
	surge surgeRuns
}

// Add counts an indexer in.
func (f *Fleet) Add(p Profile, now time.Time) {
	f.surge.add(&p)
	triggers := p.Triggers * fade(p.At, now)
	if triggers == 0 || p.Runs == 0 {
		return
	}
	f.work += triggers * (p.Length - p.overhead()) / p.Batch
	_, magnitude := math.Frexp(triggers * triggers)
	b := &f.bands[min(max(magnitude, 0), len(f.bands)-1)]
	b.triggers += triggers
	b.waited += triggers * p.meanWait(1, 0)
	b.peers += triggers * max(triggers-1, 0)
	b.overhead += triggers * p.overhead()
}

func fade(from, to time.Time) float64 { return math.Exp(-between(from, to) / recall) }

// tidy keeps a stored figure short.
func tidy(x float64) float64 { return math.Round(x*100) / 100 }
