package replay

import (
	"fmt"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

// These scenarios are services that are less kind than the benchmark's.

func TestUsedSecondsThatCannotBeTrusted(t *testing.T) {
	for name, service := range map[string]searchsim.Config{
		"it lags ten minutes, and the refill is late": {UsedLag: 10 * time.Minute, RefillDelay: 5 * time.Minute},
		"it leaves out runs in flight":                {UsedOmitsInFlight: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := overloaded(2, 0.9)
			w.add(Change{At: 3 * time.Hour, Indexer: 1, Work: 5 * time.Hour}, Change{At: day + 20*time.Hour, Indexer: 2, Work: 3 * time.Hour})
			r := newRig(t, w, service, 0)
			r.beats(r.finish(), r.ungated(service))
		})
	}
}

func TestSchedulesOutsideTheFunctionTakeAThird(t *testing.T) {
	schedule := func(sim *searchsim.Service) {
		for i := range 8 { // 8 hours a day in all
			start := epoch.Add(time.Duration(i) * 15 * time.Minute)
			sim.AddIndexer(searchsim.Indexer{
				Name: fmt.Sprint("scheduled-", i), Overhead: 5 * time.Minute, Schedule: searchsim.Schedule{Interval: 2 * time.Hour, Start: start},
			})
		}
	}
	r := newRig(t, overloaded(2, 2.0/3), searchsim.Config{}, 0)
	schedule(r.sim)
	r.beats(r.finish(), r.ungated(searchsim.Config{}, schedule))
}

func TestAServiceThatRunsOnlyFourAtOnce(t *testing.T) {
	service := searchsim.Config{MaxConcurrent: 4, SecondPost: searchsim.SecondPostMerged}
	d := newDice(7)
	w := d.steady(traffic{"narrow", 200, 400, 0.1, 1})
	d.deploy(&w, 2*time.Hour)
	for i := range 4 { // enough large loads to fill the service
		w.add(Change{At: time.Duration(5+2*i) * time.Hour, Indexer: i, Work: 5 * time.Hour})
	}
	r := newRig(t, w, service, 0)
	r.finish()
	// Once the limit has shown, the line forms in our queue, where an urgent trigger can pass it.
	for _, run := range r.sim.Runs() {
		if queued := run.Began.Sub(run.Requested); run.Requested.After(epoch.Add(3*time.Hour)) && queued > 15*time.Minute {
			t.Fatalf("a run asked for at %s sat for %s in the service's own line", run.Requested, queued)
		}
	}
}

func TestOtherQuotas(t *testing.T) {
	for _, quota := range []time.Duration{6 * time.Hour, 48 * time.Hour} {
		t.Run(quota.String(), func(t *testing.T) {
			w := overloaded(2, float64(quota)/float64(day))
			w.QuotaSeconds = quota.Seconds()
			r := newRig(t, w, searchsim.Config{}, 0)
			r.beats(r.finish(), r.ungated(searchsim.Config{}))
		})
	}
}

func TestDailyCap(t *testing.T) {
	const limit = 6 * time.Hour
	for name, service := range map[string]searchsim.Config{
		"under a larger quota":                 {},
		"with no quota, and usedSeconds of -1": {NoQuota: true, UsedMinusOne: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, overloaded(2, 0.25), service, limit)
			for end := day; end <= 2*day; end += day {
				r.playTo(end - time.Second)
				if used := r.sim.Used(); used > limit || used < limit*8/10 {
					t.Errorf("day %d used %s; want most of %s, and no more", end/day, used, limit)
				}
			}
			r.finish()
		})
	}
}

func TestATierWithNoQuotaHoldsNothing(t *testing.T) {
	service := searchsim.Config{NoQuota: true}
	r := newRig(t, overloaded(1, 1), service, 0)
	w := r.workload
	w.QuotaSeconds *= 100
	ungated, err := Play(t.Context(), w, Ungated, 0)
	if got := r.finish(); err != nil || got.All > 1.05*ungated.All || got.P95 > 1.05*ungated.P95 {
		t.Errorf("all %.0f s and p95 %.0f s; want within 5%% of %.0f s and %.0f s (%v)", got.All, got.P95, ungated.All, ungated.P95, err)
	}
}

func TestAFirstDayWithNoHistory(t *testing.T) {
	for _, peak := range []time.Duration{2 * time.Hour, 20 * time.Hour} {
		t.Run(fmt.Sprint("busiest at ", peak), func(t *testing.T) {
			d := newDice(7)
			d.peak = peak
			r := newRig(t, d.steady(traffic{"first day", 250, 2000, 0.14, 1}), searchsim.Config{}, 0)
			r.workload.QuotaSeconds = (6 * time.Hour).Seconds()
			r.sim.SetQuota(6 * time.Hour)
			r.beats(r.finish(), r.ungated(searchsim.Config{}))
		})
	}
}
