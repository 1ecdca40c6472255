package replay

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"indexgate/internal/budget"
)

const (
	// swing is how far the busiest hour is above the mean, and the quietest below it.
	swing = 0.7
	// spread is how far a seed moves each size and load from its nominal figure, either way.
	spread       = 0.15
	urgentPerDay = 20
)

// traffic is the steady part of a workload.
type traffic struct {
	name          string
	fleet, perDay int
	load          float64 // the work in a day's changes, as a share of 24 hours
	days          int
}

// Generate makes the project's nine synthetic workloads. The seed sets the sizes, the loads, the
// busiest hour and every change.
func Generate(seed uint64) []Workload {
	d := newDice(seed)
	return append(d.steadyKinds(), d.burstyKinds()...)
}

// steadyKinds makes the workloads in which each change comes alone.
func (d dice) steadyKinds() []Workload {
	const days = 5
	vary, load := d.vary, d.load

	calm := d.steady(traffic{"calm", 30, 400, load(30), days})
	chatty := d.steady(traffic{"chatty", vary(1000), vary(8000), load(55), days})
	backfill := d.steady(traffic{"backfill", vary(300), 1500, load(35), days})
	for _, indexer := range d.Perm(len(backfill.Indexers))[:4] {
		backfill.add(Change{At: d.seconds(24*3600, 36*3600), Indexer: indexer, Work: time.Duration(vary(10*3600)) * time.Second})
	}
	release := d.steady(traffic{"release", vary(500), 1500, load(30), days})
	d.deploy(&release, 1*budget.Window+d.seconds(2*3600, 8*3600))
	d.deploy(&release, 3*budget.Window+d.seconds(2*3600, 8*3600))
	return []Workload{calm, chatty, backfill, release}
}

// dice draws the parts of one seed's workloads, which share their busiest hour.
type dice struct {
	*rand.Rand
	peak time.Duration
}

func newDice(seed uint64) dice {
	d := dice{Rand: rand.New(rand.NewPCG(seed, 0))}
	d.peak = d.seconds(0, 24*3600)
	return d
}

// steady makes traffic that rises and falls with the day. The n-th busiest indexer gets a share of it in
// proportion to 1/(n+2), and the work in a change is log-normal, but at least one document's.
func (d dice) steady(t traffic) Workload {
	w := emptyWorkload(t.name, t.days)
	var popularity popularity
	for _, rank := range d.Perm(t.fleet) {
		w.addIndexer(max(2, d.logNormal(10, 0.6).Seconds()))
		popularity.add(rank)
	}
	medianWork := t.load * budget.Window.Seconds() / float64(t.perDay) / math.Sqrt(math.E)
	for range t.perDay * t.days {
		indexer := d.pick(popularity)
		work := max(d.logNormal(medianWork, 1), documentCost.Round(time.Second))
		w.Changes = append(w.Changes, Change{At: d.moment(w.length()), Indexer: indexer, Work: work})
	}
	d.addUrgent(&w)
	return w
}

func (d dice) addUrgent(w *Workload) {
	urgent := make([]Change, urgentPerDay*w.Days)
	for i := range urgent {
		urgent[i] = Change{At: d.seconds(0, w.length().Seconds()), Indexer: d.IntN(len(w.Indexers)), Work: d.seconds(4, 61), Urgent: true}
	}
	w.add(urgent...)
}

// popularity is the running total of the indexers' shares of the traffic.
type popularity []float64

// add gives the next indexer the share of the one with so many busier than it.
func (p *popularity) add(rank int) {
	total := 1 / float64(rank+3)
	if n := len(*p); n > 0 {
		total += (*p)[n-1]
	}
	*p = append(*p, total)
}

func (d dice) pick(p popularity) int {
	indexer, _ := slices.BinarySearch(p, d.between(0, p[len(p)-1]))
	return indexer
}

func (d dice) vary(n int) int { return int(float64(n) * d.between(1-spread, 1+spread)) }

// load varies a percentage, and returns it as a share.
func (d dice) load(percent int) float64 { return float64(d.vary(percent*100)) / 1e4 }

// deploy changes every indexer within a minute.
func (d dice) deploy(w *Workload, at time.Duration) {
	changes := make([]Change, len(w.Indexers))
	for i := range changes {
		changes[i] = Change{At: at + d.seconds(0, 60), Indexer: i, Work: d.logNormal(74, 1.1)}
	}
	w.add(changes...)
}

// moment draws a time, more often near the busiest hour.
func (d dice) moment(length time.Duration) time.Duration {
	for {
		at := d.seconds(0, length.Seconds())
		if d.between(0, 1+swing) < 1+swing*math.Cos(2*math.Pi*(at-d.peak).Hours()/24) {
			return at
		}
	}
}

func (d dice) between(low, high float64) float64 { return low + (high-low)*d.Float64() }

func (d dice) seconds(low, high float64) time.Duration {
	return time.Duration(d.between(low, high)) * time.Second
}

func (d dice) logNormal(medianSeconds, sigma float64) time.Duration {
	return budget.FromSeconds(math.Round(medianSeconds * d.factor(sigma)))
}

// factor is log-normal, with a median of 1.
func (d dice) factor(sigma float64) float64 { return math.Exp(sigma * d.NormFloat64()) }

func emptyWorkload(name string, days int) Workload {
	return Workload{Name: name, Days: days, QuotaSeconds: budget.Window.Seconds(), LookBackSeconds: usualLookBack}
}

func (w *Workload) addIndexer(overheadSeconds float64) {
	w.Indexers = append(w.Indexers, Indexer{fmt.Sprintf("tenant-%04d", len(w.Indexers)), overheadSeconds})
}

func (w *Workload) add(changes ...Change) {
	w.Changes = append(w.Changes, changes...)
	slices.SortStableFunc(w.Changes, func(a, b Change) int { return cmp.Compare(a.At, b.At) })
}
