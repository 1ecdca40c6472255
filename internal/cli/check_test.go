package cli_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

func TestPlainCheckMakesOneRequest(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.sim.Spend(time.Hour)
		r.check(nil).want(0, "allowed=true", "reason=ok", "remaining-seconds=82800", "used-seconds=3600", "committed-seconds=",
			"estimated-seconds=", "refills-at=2000-01-02T00:00:00Z", "outcome=", "documents-processed=").
			says("started nothing").summarizes("indexgate check: allowed", "`█░░░", "23 h of 24 h left")
		if got := r.sim.Requests(); got.Total() != 1 {
			r.Errorf("requests: %v", got)
		}
	})
}

func TestCheckDecides(t *testing.T) {
	for name, c := range map[string]struct {
		config searchsim.Config
		left   time.Duration
		inputs with
		code   int
		want   string
		says   string
	}{
		"at the reserve":      {left: 154 * time.Minute, inputs: with{"indexers": "docs"}, want: "reason=ok estimated-seconds=600 committed-seconds=0"},
		"a second into it":    {left: 154*time.Minute - time.Second, inputs: with{"indexers": "docs"}, code: 3, want: "allowed=false reason=low-budget", says: "refills at 00:00 UTC (in 14 h); try again then, set on-low to wait or set priority to urgent"},
		"urgent spends it":    {left: 10 * time.Minute, inputs: with{"indexers": "docs", "priority": " URGENT"}, want: "allowed=true"},
		"spent, even urgent":  {inputs: with{"priority": "urgent"}, code: 3, want: "reason=quota-exhausted remaining-seconds=0", says: "quota is spent"},
		"continue passes":     {inputs: with{"on-low": "continue"}, want: "allowed=false reason=quota-exhausted", says: "::warning::Blocked"},
		"a reserve as a time": {left: time.Hour, inputs: with{"min-remaining": "PT30M", "estimate": "30M"}, want: "allowed=true estimated-seconds=1800"},
		"a zero estimate":     {left: 20 * time.Hour, inputs: with{"indexers": "docs", "estimate": "0"}, want: "estimated-seconds=1"},
		"a cap":               {left: 22 * time.Hour, inputs: with{"daily-cap": "2h"}, code: 3, want: "reason=low-budget remaining-seconds=0", says: "raise daily-cap"},
		"a share of the cap":  {left: 23 * time.Hour, inputs: with{"daily-cap": "2h", "min-remaining": "50%"}, want: "reason=ok remaining-seconds=3600"},
		"no quota":            {config: searchsim.Config{NoQuota: true}, want: "allowed=true reason=no-quota remaining-seconds="},
		"a cap and no quota":  {config: searchsim.Config{NoQuota: true}, left: 23 * time.Hour, inputs: with{"daily-cap": "1h"}, code: 3, want: "reason=low-budget"},
		"no day is enough":    {inputs: with{"indexers": "docs", "daily-cap": "1h", "estimate": "2h", "on-low": "wait", "timeout": "48h"}, code: 3, want: "reason=exceeds-quota", says: "needs 3 days"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, c.config, func(r *rig) {
				r.spendDownTo(c.left)
				r.check(c.inputs).want(c.code, strings.Fields(c.want)...).says(c.says).within(time.Second)
				r.wantRuns("docs", 0)
			})
		})
	}
}

func TestCheckCountsAnyonesRunsInFlight(t *testing.T) {
	simulate(t, searchsim.Config{StartDelay: searchsim.Immediately}, func(r *rig) {
		r.add("other", time.Hour)
		r.spendDownTo(3*time.Hour + 10*time.Minute)
		r.sim.StartRun("other")
		time.Sleep(10 * time.Minute)
		r.check(with{"indexers": "docs"}).want(3, "committed-seconds=3000", "remaining-seconds=10800").says("when the runs in flight have ended")
	})
}

func TestCheckWithResetOnlyPricesAFullPass(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.sim.SeedHistory("docs",
			searchsim.Past{Ago: 50 * time.Hour, Status: searchsim.StatusReset},
			searchsim.Past{Ago: 49 * time.Hour, Duration: time.Hour, Documents: 900})
		r.check(with{"indexers": "docs", "reset": "true"}).want(0, "estimated-seconds=3600")
		if len(r.sim.Resets("docs")) > 0 {
			r.Error("check reset the indexer")
		}
	})
}

func TestAnUnreadableBudgetFailsWhateverOnLowSays(t *testing.T) {
	stats := func(status int, body, retryAfter string) searchsim.Fault {
		return searchsim.Fault{Kind: searchsim.KindStats, Times: searchsim.Forever, Status: status, Body: body, RetryAfter: retryAfter}
	}
	for name, c := range map[string]struct {
		fault searchsim.Fault
		says  []string
	}{
		"an empty 503":       {stats(503, "", ""), []string{"::error::read the budget: HTTP 503 Service Unavailable"}},
		"a 500":              {stats(500, searchsim.ErrorBody("Boom."), ""), []string{"HTTP 500", "Boom", "request id"}},
		"a 401":              {stats(401, "", ""), []string{"HTTP 401", "admin key"}},
		"a 403":              {stats(403, "", ""), []string{"HTTP 403", "query key", "network rule"}},
		"no runtime":         {stats(200, `{"counters":{}}`, ""), []string{"indexersRuntime", "api-version"}},
		"a long Retry-After": {stats(429, "", "86400"), []string{"HTTP 429", "Retry-After"}},
	} {
		for _, onLow := range []string{"fail", "continue", "wait"} {
			t.Run(name+"/"+onLow, func(t *testing.T) {
				simulate(t, searchsim.Config{}, func(r *rig) {
					r.sim.Inject(c.fault)
					r.check(with{"on-low": onLow}).want(1, "allowed=false", "reason=unknown", "remaining-seconds=").says(c.says...).within(time.Minute)
					r.run(with{"on-low": onLow}).want(1, "allowed=false", "reason=unknown", "outcome=failed")
					r.wantRuns("docs", 0)
				})
			})
		}
	}
}

func TestAServiceThatHangsEndsAtTheTimeout(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.sim.Inject(searchsim.Fault{Hang: true, Times: searchsim.Forever})
		r.check(with{"timeout": "20s"}).want(1, "reason=unknown").says("timeout ran out after 20 s").within(20 * time.Second)
	})
}

func TestWaitEndsJustAfterTheConfirmedRefill(t *testing.T) {
	for name, config := range unknowns {
		for _, left := range []time.Duration{0, time.Hour} {
			t.Run(fmt.Sprint(name, "/", left), func(t *testing.T) {
				simulate(t, config, func(r *rig) {
					for i := range 40 {
						r.add(fmt.Sprint("tenant-", i), time.Minute)
					}
					r.spendDownTo(left)
					slack := 5 * time.Second
					if config.RefillDelay > 0 {
						slack = time.Minute
					}
					due := r.untilRefill() + config.RefillDelay
					e := r.check(with{"on-low": "wait", "timeout": "15h", "min-remaining": "2h"}).want(0, "allowed=true").within(due + slack).says("Waiting for the budget")
					if e.took < due {
						r.Errorf("allowed after %s, before the refill", e.took)
					}
					if got := r.sim.Requests(); got[searchsim.KindListIndexers] > 2 || got[searchsim.KindStats] > 45 {
						r.Errorf("the wait rescanned the fleet, or read the budget too often: %v", got)
					}
				})
			})
		}
	}
}

func TestAWaitThatCannotEndInTimeIsRefusedAtOnce(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.spendDownTo(0)
		r.run(with{"on-low": "wait"}).want(3, "outcome=blocked", "reason=quota-exhausted").says("raise timeout").within(time.Second)
	})
}

func TestAWaitForARefillThatNeverComesIsBlocked(t *testing.T) {
	simulate(t, searchsim.Config{RefillDelay: 5 * time.Hour}, func(r *rig) {
		r.spendDownTo(0)
		r.run(with{"on-low": "wait", "timeout": "15h"}).want(3, "outcome=blocked", "allowed=false").says("has not confirmed it").within(15 * time.Hour)
		r.wantRuns("docs", 0)
	})
}

func TestWaitEndsWhenARunInFlightProvesCheap(t *testing.T) {
	simulate(t, searchsim.Config{StartDelay: searchsim.Immediately}, func(r *rig) {
		r.add("other", time.Hour)
		r.sim.Script("other", searchsim.Outcome{Duration: 5 * time.Minute, Message: "no"})
		r.spendDownTo(3 * time.Hour)
		r.sim.StartRun("other")
		r.check(with{"indexers": "docs", "on-low": "wait"}).want(0, "allowed=true").says("Waiting").within(12 * time.Minute)
	})
}

func TestErrorsDuringAWait(t *testing.T) {
	for name, c := range map[string]struct {
		fault searchsim.Fault
		code  int
		want  string
	}{
		"that pass":    {searchsim.Fault{Status: 503, Times: 9}, 0, "reason=ok"},
		"that persist": {searchsim.Fault{Status: 503, Times: searchsim.Forever}, 1, "reason=unknown"},
		"a 403":        {searchsim.Fault{Status: 403}, 1, "reason=unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, searchsim.Config{}, func(r *rig) {
				r.spendDownTo(0)
				c.fault.Skip = 3
				r.sim.Inject(c.fault)
				r.check(with{"on-low": "wait", "timeout": "15h"}).want(c.code, c.want)
			})
		})
	}
}

func TestWaitGoesByTheServicesClock(t *testing.T) {
	ahead := func() time.Time { return time.Now().Add(13*time.Hour + 30*time.Minute) }
	simulate(t, searchsim.Config{Now: ahead}, func(r *rig) {
		r.spendDownTo(0)
		r.run(with{"on-low": "wait", "timeout": "1h"}).want(0, "outcome=succeeded").within(42 * time.Minute)
	})
}

func TestExtraRunsArePriced(t *testing.T) {
	onBothPaths(t, searchsim.Config{}, func(r *rig) {
		r.spendDownTo(4 * time.Hour)
		r.check(with{"extra-runs": "4", "estimate": "20m"}).want(0, "estimated-seconds=4800")
		r.check(with{"extra-runs": "4", "estimate": "20m", "indexers": "docs"}).want(3, "estimated-seconds=6000")
		r.run(with{"extra-runs": "4", "estimate": "20m"}).want(3, "outcome=blocked", "estimated-seconds=6000").wantRows("docs=blocked")
		r.wantRuns("docs", 0)
		r.run(with{"extra-runs": "3", "estimate": "20m"}).want(0, "outcome=succeeded")
	})
}

func TestAnEstimateIsBoundedByTheTiersTimeLimit(t *testing.T) {
	for want, config := range map[string]searchsim.Config{"7200": {}, "36000": {NoQuota: true}} {
		onBothPaths(t, config, func(r *rig) {
			r.check(with{"indexers": "docs", "estimate": "10h", "daily-cap": "12h"}).want(0, "estimated-seconds="+want)
		})
	}
}

func TestEveryModeOutlivesThrottling(t *testing.T) {
	for _, mode := range []string{"check", "report", "plan", "verify"} {
		simulate(t, searchsim.Config{}, func(r *rig) {
			r.failFor(5*time.Minute, searchsim.Fault{Status: 429, RetryAfter: "20"})
			r.shell(mode).want(0).says("HTTP 429").within(7 * time.Minute)
		})
	}
}
