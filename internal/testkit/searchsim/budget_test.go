package searchsim_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

func TestSpentBudgetCutsAndRefusesUntilTheRefill(t *testing.T) {
	for want, success := range map[string]bool{"transientFailure": false, "success": true} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t, searchsim.Config{Quota: time.Hour, StartDelay: searchsim.Immediately, CutShowsSuccess: success, QuotaMessage: "no more"})
			r.AddIndexer(searchsim.Indexer{Name: "other", Overhead: time.Hour})
			r.StartRun("other")
			load := r.AddChange("docs", time.Hour, 10)
			cut := r.runFor(time.Hour)
			equal(t, "status", cut.Status, want)
			equal(t, "stopped", *cut.EndTime, midnight.Add(35*time.Minute))

			refused := r.runFor(time.Minute)
			equal(t, "refusal", refused.Status+": "+refused.ErrorMessage, "transientFailure: no more")
			equal(t, "its length", refused.EndTime.Sub(refused.StartTime), 0)
			equal(t, "remaining", r.Remaining(), 0)

			r.elapsed = day
			equal(t, "refilled", *r.budget(), runtime{0, new(3600), midnight.Add(2 * day)})
			r.runFor(time.Hour)
			equal(t, "resumed", r.searchableAfter(load), day+25*time.Minute+20*time.Second)
			equal(t, "endings", r.endings(), []searchsim.Ending{"cut", "cut", "refused", "finished"})
			equal(t, "cut", r.CutRuns(), 2)
			equal(t, "lockout", r.Lockout(), day-30*time.Minute)
		})
	}
}

func TestRefillSavesARunThatWasAboutToBeCut(t *testing.T) {
	r := newRig(t, searchsim.Config{StartDelay: searchsim.Immediately, UsedOmitsInFlight: true})
	r.elapsed = day - 2*time.Minute
	r.Spend(day - time.Minute)
	r.AddChange("docs", 590*time.Second, 1)
	equal(t, "status", r.runFor(time.Hour).Status, "success")
	equal(t, "lockout", r.Lockout(), time.Minute)
	equal(t, "its share of the new window", r.status().Runtime.UsedSeconds, 480)
}

func TestReadingsOfTheBudget(t *testing.T) {
	for name, c := range map[string]struct {
		cfg       searchsim.Config
		used, own int
		remaining *int
	}{
		"exact":           {searchsim.Config{}, 150, 120, new(86250)},
		"omits in flight": {searchsim.Config{UsedOmitsInFlight: true}, 50, 20, new(86350)},
		"lags":            {searchsim.Config{UsedLag: time.Minute}, 90, 60, new(86310)},
		"lags far":        {searchsim.Config{UsedLag: time.Hour}, 40, 10, new(86360)},
		"minus one":       {searchsim.Config{UsedMinusOne: true}, -1, -1, new(86250)},
		"stops at zero":   {searchsim.Config{Quota: time.Minute}, 150, 120, new(0)},
		"goes below zero": {searchsim.Config{Quota: time.Minute, NegativeRemaining: true}, 150, 120, new(-90)},
		"no quota":        {searchsim.Config{NoQuota: true}, 150, 120, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, c.cfg)
			r.Spend(30 * time.Second)
			r.SpendAs("docs", 10*time.Second)
			r.runFor(time.Minute)
			r.AddChange("docs", time.Hour, 1)
			r.runFor(104 * time.Second)
			equal(t, "service", *r.budget(), runtime{c.used, c.remaining, midnight.Add(day)})
			equal(t, "indexer", *r.status().Runtime, runtime{c.own, c.remaining, midnight.Add(day)})
			equal(t, "truth", r.Used(), 150*time.Second)
		})
	}
}

func TestLateRefill(t *testing.T) {
	for turns, ending := range map[bool]time.Duration{false: day, true: 2 * day} {
		r := newRig(t, searchsim.Config{RefillDelay: 10 * time.Minute, WindowTurnsBeforeRefill: turns})
		r.Spend(day)
		r.elapsed = day
		equal(t, "run", r.runFor(time.Minute).ErrorMessage, searchsim.DailyQuotaMessage)
		equal(t, "before", *r.budget(), runtime{86400, new(0), midnight.Add(ending)})
		r.elapsed = day + 10*time.Minute
		equal(t, "after", *r.budget(), runtime{0, new(86400), midnight.Add(2 * day)})
	}
}

func TestLargerQuotaEndsALockout(t *testing.T) {
	r := newRig(t, searchsim.Config{Quota: 6 * time.Hour})
	r.Spend(6 * time.Hour)
	r.elapsed = time.Hour
	r.SetQuota(48 * time.Hour)
	equal(t, "run", r.runFor(time.Hour).Status, "success")
	equal(t, "lockout", r.Lockout(), time.Hour)
}

// randomFleet plays two and a half days of random work, with looks at it in between or not.
func randomFleet(t *testing.T, seed uint64, watched bool) *rig {
	r := newRig(t, searchsim.Config{Quota: 6 * time.Hour, MaxConcurrent: int(seed % 4), UsedLag: time.Minute})
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range 8 {
		r.AddIndexer(searchsim.Indexer{Name: fmt.Sprint(i), Overhead: 7 * time.Second, NoChangeTracking: i == 0})
	}
	for r.elapsed < 60*time.Hour {
		name := fmt.Sprint(random.IntN(8))
		r.AddChange(name, time.Duration(random.Int64N(int64(20*time.Minute))), random.IntN(50))
		r.StartRun(name)
		step := time.Duration(random.Int64N(int64(5 * time.Minute)))
		for range 5 {
			r.elapsed += step
			if watched {
				r.send("GET", "/indexers/"+name+"/status", "")
			}
		}
	}
	return r
}

func TestLookingChangesNothingAndEverySecondIsCharged(t *testing.T) {
	for seed := range uint64(8) {
		r := randomFleet(t, seed, false)
		equal(t, "runs", randomFleet(t, seed, true).Runs(), r.Runs())
		var sum time.Duration
		for _, run := range r.Runs() {
			end := r.elapsed
			if run.Ending != searchsim.InFlight {
				end = run.Ended.Sub(midnight)
			}
			sum += max(0, end-max(2*day, run.Began.Sub(midnight)))
		}
		equal(t, "used", r.Used(), sum)
		equal(t, "met a lockout", r.Lockout() > 0, true)
	}
}
