package replay

import (
	"math"
	"time"

	"indexgate/internal/budget"
)

const week = 7 // days

// uploads is traffic from people who upload a handful of files over a few minutes, in their own office hours.
type uploads struct {
	name          string
	fleet, perDay int     // indexers, and uploads on a weekday
	files         float64 // in an average upload
	overhead      float64 // the fleet's median, in seconds
	load          float64 // the work in an average day's changes, as a share of 24 hours
	weekend       float64 // its traffic as a share of a weekday's
}

// burstyKinds makes the workloads in which changes come in bursts. Each lasts a week from a Monday.
func (d dice) burstyKinds() []Workload {
	bursts := d.bursty(uploads{"bursts", d.vary(800), d.vary(1500), 6, 15, d.load(45), 1})
	weekdays := d.bursty(uploads{"weekdays", d.vary(600), d.vary(1500), 3, 10, d.load(68), 0.15})
	runaway := d.bursty(uploads{"runaway", d.vary(400), 600, 3, 10, d.load(30), 1})
	d.addLoop(&runaway)
	const newTenants = 6 * week
	onboarding := d.bursty(uploads{"onboarding", d.vary(400) - newTenants, 600, 3, 10, d.load(30), 1})
	for range newTenants {
		d.addNewTenant(&onboarding)
	}
	small := d.bursty(uploads{"small", 30, d.vary(150), 4, 60, d.load(40) / 4, 1})
	small.QuotaSeconds /= 4

	kinds := []Workload{bursts, weekdays, runaway, onboarding, small}
	for i := range kinds {
		d.addUrgent(&kinds[i])
	}
	return kinds
}

// bursty makes a week of uploads. Three tenants in five share a time zone, and the others are 6 or 9 hours from it.
func (d dice) bursty(u uploads) Workload {
	type tenant struct{ busiestHour, fileSize float64 }
	w := emptyWorkload(u.name, week)
	var tenants []tenant
	var popularity popularity
	zone := d.between(0, 24)
	for _, rank := range d.Perm(u.fleet) {
		w.addIndexer(max(1, d.logNormal(u.overhead, 0.8).Seconds()))
		popularity.add(rank)
		tenants = append(tenants, tenant{zone + []float64{0, 0, 0, 6, 9}[d.IntN(5)], d.factor(0.7)})
	}

	var changes []Change
	var sizes []float64
	var total float64
	for day := range week {
		count := u.perDay
		if day >= 5 {
			count = int(float64(count) * u.weekend)
		}
		for range count {
			indexer := d.pick(popularity)
			hour := math.Mod(tenants[indexer].busiestHour+3*d.NormFloat64()+48, 24)
			at, meanGap := (24*float64(day)+hour)*3600, 20*d.factor(1)
			for range max(1, int(math.Round(u.files/math.Sqrt(math.E)*d.factor(1)))) {
				at += meanGap * d.ExpFloat64()
				size := tenants[indexer].fileSize * d.factor(0.8)
				changes, sizes, total = append(changes, Change{At: wholeSeconds(at), Indexer: indexer}), append(sizes, size), total+size
			}
		}
	}
	for i, size := range sizes {
		changes[i].Work = max(time.Second, wholeSeconds(size/total*u.load*w.length().Seconds()))
	}
	w.add(changes...)
	w.trim()
	return w
}

// addLoop has one tenant's script upload 30 seconds of work every 20 seconds, for two days.
func (d dice) addLoop(w *Workload) {
	indexer, began := d.IntN(len(w.Indexers)), d.seconds(24*3600, 48*3600)
	var changes []Change
	for at := began; at < began+2*budget.Window; at += 20 * time.Second {
		changes = append(changes, Change{At: at, Indexer: indexer, Work: 30 * time.Second})
	}
	w.add(changes...)
}

// addNewTenant adds an indexer whose only traffic is one upload of hundreds or thousands of files, five a second.
func (d dice) addNewTenant(w *Workload) {
	w.addIndexer(max(1, d.logNormal(10, 0.8).Seconds()))
	at := d.between(0, w.length().Seconds())
	changes := make([]Change, min(4000, int(365*d.factor(1.1))))
	for i := range changes {
		at += d.ExpFloat64() / 5
		changes[i] = Change{At: wholeSeconds(at), Indexer: len(w.Indexers) - 1, Work: max(time.Second, d.logNormal(5, 0.6))}
	}
	w.add(changes...)
	w.trim()
}

// trim drops the changes of an upload that runs past the last day.
func (w *Workload) trim() {
	for n := len(w.Changes); n > 0 && w.Changes[n-1].At >= w.length(); n-- {
		w.Changes = w.Changes[:n-1]
	}
}

func wholeSeconds(seconds float64) time.Duration { return budget.FromSeconds(math.Round(seconds)) }
