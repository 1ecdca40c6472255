package cli_test

import (
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

// spendAfter has someone else spend the whole budget after a while.
func (r *rig) spendAfter(d time.Duration) { time.AfterFunc(d, func() { r.spendDownTo(0) }) }

func TestARunThatTheQuotaStopsIsInterrupted(t *testing.T) {
	underEachUnknown(t, func(r *rig) {
		r.sim.AddChange("docs", time.Hour, 600)
		r.spendAfter(20 * time.Minute)
		r.run(nil).want(3, "outcome=interrupted", "allowed=false", "reason=quota-exhausted", "remaining-seconds=0").says("quota stopped", "refills at")
		r.wantRuns("docs", 1)
	})
}

func TestARunThatTheQuotaRefusesIsBlocked(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.spendAfter(2 * time.Second)
		r.run(with{"on-low": "continue", "settle": "0"}).want(0, "outcome=blocked", "allowed=false", "reason=quota-exhausted").says("quota refused")
	})
}

func TestWaitRetriesAfterTheRefillWithNoSecondReset(t *testing.T) {
	underEachUnknown(t, func(r *rig) {
		r.sim.AddChange("docs", time.Hour, 600)
		r.spendAfter(20 * time.Minute)
		r.run(with{"on-low": "wait", "timeout": "16h", "reset": "true"}).want(0, "outcome=succeeded", "allowed=true", "refills-at=2000-01-03T00:00:00Z")
		r.wantRuns("docs", 2)
		r.wantCaughtUp("docs")
		if resets := r.sim.Resets("docs"); len(resets) != 1 {
			r.Errorf("resets: %v", resets)
		}
	})
}

func TestALockoutBetweenTwoLooksIsNotHiddenByTheRefill(t *testing.T) {
	simulate(t, searchsim.Config{CutShowsSuccess: true}, func(r *rig) {
		time.Sleep(r.untilRefill() - 40*time.Minute)
		r.sim.AddChange("docs", time.Hour, 600)
		r.spendAfter(r.untilRefill() - 5*time.Minute - 10*time.Second)
		r.run(with{"estimate": "2h", "on-low": "wait"}).want(0, "outcome=succeeded")
		r.wantRuns("docs", 2)
		r.wantCaughtUp("docs")
	})
}

func TestARunThatOutlivesALockoutIsNotRepeated(t *testing.T) {
	for _, config := range []searchsim.Config{{}, {RefillDelay: 2 * time.Minute}, {RefillDelay: 2 * time.Minute, WindowTurnsBeforeRefill: true}} {
		simulate(t, config, func(r *rig) {
			time.Sleep(r.untilRefill() - 6*time.Minute)
			r.spendAfter(5 * time.Minute)
			r.run(with{"estimate": "2h"}).want(0, "outcome=succeeded")
			r.wantRuns("docs", 1)
		})
	}
}

func TestAFailureBeforeALockoutIsNotBlamedOnIt(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.sim.Script("docs", searchsim.Outcome{Duration: time.Minute, Message: "Bad credentials."})
		r.add("faq", time.Hour)
		r.spendAfter(10 * time.Minute)
		r.run(with{"indexers": "docs faq"}).want(1, "outcome=failed").wantRows("docs=failed faq=interrupted")
	})
}

func TestLooksAtOneIndexerDateTheLockoutForAnother(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.sim.AddIndexer(searchsim.Indexer{Name: "seldom", Overhead: 20 * time.Minute})
		r.sim.SeedHistory("seldom", searchsim.Past{Ago: 20 * time.Hour, Duration: 2 * time.Hour, Documents: 1})
		r.sim.AddChange("docs", time.Hour, 600)
		r.spendAfter(25 * time.Minute)
		r.run(with{"indexers": "seldom docs"}).want(3).wantRows("seldom=succeeded docs=interrupted")
	})
}

func TestTheTimeLimit(t *testing.T) {
	for name, c := range map[string]struct {
		untracked bool
		left      time.Duration
		timeout   string
		code      int
		outcome   string
		runs      int
	}{
		"is continued":            {false, 20 * time.Hour, "6h", 0, "succeeded", 3},
		"while it makes progress": {true, 20 * time.Hour, "12h", 1, "failed", 2},
		"while the budget allows": {false, 5 * time.Hour, "6h", 3, "interrupted", 1},
		"until the timeout":       {false, 20 * time.Hour, "3h", 1, "timed-out", 2},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, searchsim.Config{}, func(r *rig) {
				r.sim.AddIndexer(searchsim.Indexer{Name: "docs", NoChangeTracking: c.untracked})
				r.sim.AddChange("docs", 5*time.Hour, 500)
				r.spendDownTo(c.left)
				r.run(with{"timeout": c.timeout}).want(c.code, "outcome="+c.outcome)
				r.wantRuns("docs", c.runs)
			})
		})
	}
}

func TestContinuationsCannotSpendTheSameSeconds(t *testing.T) {
	// With a lag between them, the first one's run is accepted but does not show when the second asks.
	for _, lag := range []time.Duration{0, 90 * time.Second} {
		simulate(t, searchsim.Config{ShowDelay: 4 * time.Minute}, func(r *rig) {
			for _, name := range []string{"docs", "faq"} {
				r.sim.AddIndexer(searchsim.Indexer{Name: name})
				r.sim.AddChange(name, 4*time.Hour-time.Minute, 400)
			}
			if lag > 0 {
				r.sim.Inject(searchsim.Fault{Kind: searchsim.KindRun, Indexer: "faq", Status: 429, RetryAfter: "90"})
			}
			r.spendDownTo(7 * time.Hour)
			r.run(with{"indexers": "docs faq", "timeout": "6h", "min-remaining": "0"}).want(3, "outcome=interrupted", "allowed=false").
				wantRows("docs=succeeded faq=interrupted")
			if r.sim.Lockout() > 0 {
				r.Error("the budget ran out")
			}
		})
	}
}

func TestLeaveDoesNotOutliveSomeoneElsesRun(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.sim.StartRun("docs")
		time.Sleep(time.Minute)
		time.AfterFunc(time.Minute, func() { r.spendDownTo(time.Hour) })
		r.run(with{"reset": "true"}).want(3, "outcome=blocked", "reason=low-budget")
		r.wantRuns("docs", 1)
		if len(r.sim.Resets("docs")) > 0 {
			r.Error("it was reset, although its run was not allowed")
		}
	})
}
