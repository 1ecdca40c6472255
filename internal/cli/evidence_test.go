package cli_test

import (
	"fmt"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

func TestAGatewaysPageProvesNothing(t *testing.T) {
	following := searchsim.GatewayPage(searchsim.KindStatus, 404)
	following.Skip, following.Times = 6, 3
	for name, fault := range map[string]searchsim.Fault{
		"a 404 is no deleted indexer": following,
		"nor is a 404 to the run":     searchsim.GatewayPage(searchsim.KindRun, 404),
		"a 200 is no reset":           searchsim.GatewayPage(searchsim.KindReset, 200),
		"a 200 is no run":             searchsim.GatewayPage(searchsim.KindRun, 200),
	} {
		t.Run(name, func(t *testing.T) {
			onBothPaths(t, searchsim.Config{}, func(r *rig) {
				r.sim.Inject(fault)
				r.run(with{"reset": "true"}).want(0, "outcome=succeeded").omits("deleted")
				if runs := r.sim.RunsOf("docs"); len(runs) != 1 || !runs[0].FullPass || len(r.sim.Resets("docs")) != 1 {
					r.Errorf("resets %v, runs %+v", r.sim.Resets("docs"), runs)
				}
			})
		})
	}
}

func TestAGatewayAtTheEndpointFailsPromptly(t *testing.T) {
	for _, status := range []int{200, 404, 502} {
		simulate(t, searchsim.Config{}, func(r *rig) {
			r.failFor(time.Hour, searchsim.GatewayPage("", status))
			r.run(nil).want(1, "reason=unknown").omits("no indexer named").within(10 * time.Second)
		})
	}
}

func TestAnOldSuccessIsNotOursAfterOneEmptyHistory(t *testing.T) {
	for skip := range 5 {
		t.Run(fmt.Sprint("after ", skip, " statuses"), func(t *testing.T) {
			simulate(t, searchsim.Config{ShowDelay: time.Minute}, func(r *rig) {
				r.sim.SeedHistory("docs", searchsim.Past{Ago: time.Hour, Duration: time.Minute, Documents: 7})
				fault := searchsim.EmptyHistory()
				fault.Skip = skip
				r.sim.Inject(fault)
				r.run(nil).want(0, "outcome=succeeded", "documents-processed=100")
				r.wantRuns("docs", 1)
			})
		})
	}
}

func TestOneWrongDateChangesNothing(t *testing.T) {
	for _, off := range []time.Duration{-20 * time.Hour, -30 * time.Minute, 30 * time.Minute, 20 * time.Hour} {
		for _, skip := range []int{1, 2, 5, 9} {
			t.Run(fmt.Sprint(off, " after ", skip), func(t *testing.T) {
				simulate(t, searchsim.Config{}, func(r *rig) {
					r.sim.AddChange("docs", time.Hour, 600)
					r.sim.Inject(searchsim.Fault{WrongDate: off, Skip: skip})
					r.spendAfter(20 * time.Minute)
					r.run(nil).want(3, "outcome=interrupted")
					r.wantRuns("docs", 1)

					r.sim.Inject(searchsim.Fault{WrongDate: off, Skip: skip})
					r.check(with{"on-low": "wait", "timeout": "15h"}).want(0, "allowed=true")
				})
			})
		}
	}
}

func TestARefusalThatSoundsLikeTheTimeLimitIsStillARefusal(t *testing.T) {
	simulate(t, searchsim.Config{QuotaMessage: searchsim.TimeLimitMessage(0)}, func(r *rig) {
		r.spendAfter(2 * time.Second)
		r.run(with{"settle": "0"}).want(3, "outcome=blocked", "estimated-seconds=600").says("quota refused")
	})
}

func TestARunThatTheQuotaStopsWhileTheFigureLagsIsRepeated(t *testing.T) {
	onBothPaths(t, searchsim.Config{UsedLag: 12 * time.Minute, QuotaMessage: "The operation was cancelled."}, func(r *rig) {
		r.spendDownTo(25 * time.Minute)
		time.Sleep(time.Hour)
		r.sim.AddChange("docs", time.Hour, 600)
		r.run(with{"priority": "urgent", "on-low": "wait", "timeout": "16h"}).want(0, "outcome=succeeded")
		r.wantCaughtUp("docs")
	})
}

func TestMovingTimestampsAreNoProgress(t *testing.T) {
	simulate(t, searchsim.Config{BlobTrackingStates: true}, func(r *rig) {
		r.sim.AddIndexer(searchsim.Indexer{Name: "docs", Overhead: 3 * time.Hour})
		r.run(with{"timeout": "23h"}).want(1, "outcome=failed").says("no progress")
		r.wantRuns("docs", 2)
	})
}

func TestAnIndexerThatItsScheduleKeepsBusyIsServed(t *testing.T) {
	onBothPaths(t, searchsim.Config{StartDelay: searchsim.Immediately}, func(r *rig) {
		r.sim.AddIndexer(searchsim.Indexer{
			Name: "busy", Overhead: 5*time.Minute - time.Second, Schedule: searchsim.Schedule{Interval: 5 * time.Minute, Start: time.Now()},
		})
		time.Sleep(11 * time.Minute)
		change := r.sim.AddChange("busy", 0, 1)
		r.run(with{"indexers": "busy"}).want(0, "outcome=succeeded").within(15 * time.Minute)
		if _, searchable := r.sim.Searchable(change); !searchable {
			r.Error("the change is not searchable")
		}
	})
}

func TestAResetFindsTheGapBetweenScheduledRuns(t *testing.T) {
	for lostRequests := range 2 {
		onBothPaths(t, searchsim.Config{StartDelay: searchsim.Immediately}, func(r *rig) {
			schedule := searchsim.Schedule{Interval: 5 * time.Minute, Start: time.Now()}
			r.sim.AddIndexer(searchsim.Indexer{Name: "busy", Overhead: 295 * time.Second, Schedule: schedule})
			if lostRequests > 0 {
				r.sim.Inject(searchsim.Fault{Kind: searchsim.KindReset, Drop: true})
			}
			time.Sleep(11 * time.Minute)
			r.run(with{"indexers": "busy", "reset": "true"}).want(0, "outcome=succeeded")
			gapEnd := schedule.Start.Add(time.Duration(3+lostRequests) * schedule.Interval)
			if resets := r.sim.Resets("busy"); len(resets) != 1 || resets[0].After(gapEnd) {
				r.Errorf("after %d lost requests it was reset at %v, want once by %v", lostRequests, resets, gapEnd)
			}
		})
	}
}

func TestResetDocsIsNoFullReset(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.sim.ResetDocuments("docs")
		r.check(with{"indexers": "docs"}).want(0, "estimated-seconds=600")
	})
}

func TestAStatedQuotaWithNoRemainingFigureIsAQuota(t *testing.T) {
	onBothPaths(t, searchsim.Config{RemainingOmitted: true}, func(r *rig) {
		r.spendDownTo(time.Hour)
		r.run(nil).want(3, "reason=low-budget", "remaining-seconds=3600")
	})
}

func TestALongRunCountsInFullUnderACapOnADedicatedTier(t *testing.T) {
	simulate(t, searchsim.Config{NoQuota: true, TimeLimit: 24 * time.Hour}, func(r *rig) {
		r.sim.AddIndexer(searchsim.Indexer{Name: "long"})
		r.sim.SeedHistory("long", searchsim.Past{Ago: 40 * time.Hour, Duration: 10 * time.Hour, Documents: 9000})
		r.run(with{"indexers": "long", "daily-cap": "6h"}).want(3, "reason=exceeds-quota", "estimated-seconds=36000")
	})
}

func TestAStepSaysWhenTheFunctionCannotSeeItsRun(t *testing.T) {
	host(t, searchsim.Config{}, nil, func(h *hosted) {
		time.AfterFunc(2*time.Minute, func() { h.failFor(30*time.Minute, searchsim.Fault{Status: 503}) })
		h.run(nil).want(0, "outcome=succeeded").says("cannot be read")
	})
}
