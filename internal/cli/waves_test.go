package cli_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

// addTenants adds indexers whose histories show only small runs, and whose full passes take so long.
// With no documents, their indexes give no hint of that either.
func (r *rig) addTenants(n int, fullPass time.Duration, documents int) {
	for i := range n {
		name := fmt.Sprintf("tenant-%03d", i)
		r.sim.AddIndexer(searchsim.Indexer{Name: name, FullPass: fullPass, Documents: documents})
		r.sim.SeedHistory(name, searchsim.Past{Ago: 20 * time.Hour, Duration: 40 * time.Second, Documents: 400})
	}
}

func (r *rig) resetTenants(inputs with) ended {
	all := with{"indexers": "tenant-*", "reset": "true"}
	maps.Copy(all, inputs)
	return r.run(all)
}

func (r *rig) wantResets(want int) {
	r.Helper()
	if got := r.sim.Requests()[searchsim.KindReset]; got != want || r.sim.Lockout() > 0 {
		r.Errorf("%d resets, want %d; the lockout lasted %s", got, want, r.sim.Lockout())
	}
}

func TestResetsOfUnknownCostStopAfterTheFirstWaveIfTheRestCannotFit(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.addTenants(600, 20*time.Minute, 0)
		r.check(with{"indexers": "tenant-*", "reset": "true"}).want(3, "reason=exceeds-quota", "estimated-seconds=4320000")
		r.resetTenants(nil).want(3, "outcome=blocked", "allowed=false", "reason=exceeds-quota", "estimated-seconds=708000").
			says("10 of 600 indexers were reset", "The other 590 were not", "let the function spread them over days")
		r.wantResets(10)
	})
}

func TestAWaveAllowsForPassesFarLongerThanTheirGuess(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.addTenants(40, 110*time.Minute, 10)
		r.resetTenants(with{"on-low": "continue"}).want(0, "outcome=blocked", "allowed=false").says("::warning::Blocked")
		r.wantResets(10)
	})
}

func TestACheapFleetFinishesInWaves(t *testing.T) {
	underEachUnknown(t, func(r *rig) {
		r.addTenants(25, time.Minute, 0)
		r.resetTenants(nil).want(0, "outcome=succeeded", "allowed=true").within(30 * time.Minute)
		r.wantResets(25)
		if lists := r.sim.Requests()[searchsim.KindListIndexers]; lists > 2 {
			r.Errorf("the fleet was listed %d times", lists)
		}
	})
}

func TestWavesOfOne(t *testing.T) {
	for name, c := range map[string]struct {
		config searchsim.Config
		left   time.Duration
		inputs with
	}{
		"with room for one run to its time limit": {left: 5 * time.Hour},
		"with room only for its guess":            {left: 3 * time.Hour},
		"under a cap on a dedicated tier":         {searchsim.Config{NoQuota: true}, 24 * time.Hour, with{"daily-cap": "3h"}},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, c.config, func(r *rig) {
				r.addTenants(4, 5*time.Minute, 3000)
				r.spendDownTo(c.left)
				r.resetTenants(c.inputs).want(0, "outcome=succeeded")
				runs := r.sim.Runs()
				for i := range 3 {
					if runs[i+1].Requested.Before(runs[i].Ended) {
						r.Errorf("two passes overlap: %+v", runs)
					}
				}
			})
		})
	}
}

func TestNoWavesWhereNoneAreNeeded(t *testing.T) {
	for name, c := range map[string]struct {
		config searchsim.Config
		inputs with
	}{"with no quota": {config: searchsim.Config{NoQuota: true}}, "with an estimate": {inputs: with{"estimate": "10m"}}} {
		t.Run(name, func(t *testing.T) {
			simulate(t, c.config, func(r *rig) {
				r.addTenants(30, 10*time.Minute, 0)
				r.resetTenants(c.inputs).want(0, "outcome=succeeded").within(20 * time.Minute)
			})
		})
	}
}

func TestTheRestOfTheWavesCanWaitForTheRefill(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.addTenants(20, time.Hour, 0)
		r.spendDownTo(10 * time.Hour)
		r.resetTenants(with{"on-low": "wait", "timeout": "20h"}).want(0, "outcome=succeeded", "refills-at=2000-01-03T00:00:00Z").says("Waiting for the budget")
		r.wantResets(20)
	})
}

func TestWavesAllowForOthersRunsUntilTheyEnd(t *testing.T) {
	simulate(t, searchsim.Config{StartDelay: searchsim.Immediately}, func(r *rig) {
		r.addTenants(5, 30*time.Minute, 0)
		r.add("other", 2*time.Hour)
		r.sim.Script("other", searchsim.Outcome{Duration: 5 * time.Minute, Message: "no"})
		r.spendDownTo(390 * time.Minute)
		r.sim.StartRun("other")
		r.resetTenants(with{"timeout": "5h"}).want(0, "outcome=succeeded")
	})
}

func TestWavesWithoutWaitingForCompletion(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.addTenants(15, 10*time.Minute, 0)
		r.resetTenants(with{"wait-for-completion": "false"}).want(0, "outcome=started").within(20 * time.Minute)
		r.wantResets(15)
	})
}

func TestATimeoutSaysWhichIndexersWereNotReset(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.addTenants(12, time.Hour, 0)
		r.resetTenants(with{"timeout": "30m"}).want(1, "outcome=timed-out").says("tenant-011: timed-out", "nothing was done to it")
		r.wantResets(10)
	})
}

func TestAWaveGoesOnPastABusyIndexerAndErrors(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.addTenants(15, time.Minute, 0)
		r.sim.AddChange("tenant-000", 5*time.Minute, 1)
		r.sim.StartRun("tenant-000")
		r.sim.SetDisabled("tenant-001", true)
		time.AfterFunc(time.Minute, func() { r.failFor(10*time.Minute, searchsim.Fault{Kind: searchsim.KindStats, Status: 503}) })
		r.resetTenants(nil).want(1, "outcome=failed").says("::error::tenant-001 failed")
		r.wantResets(14)
	})
}

func TestACheapFleetFinishesThroughTheFunctionToo(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		h.addTenants(30, time.Minute, 0)
		h.resetTenants(nil).want(0, "outcome=succeeded", "allowed=true").within(30 * time.Minute)
		h.wantResets(30)
	})
}
