package queue_test

import (
	"fmt"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/queue"
	"indexgate/internal/testkit/searchsim"
)

// figures holds each way in which the service may report runtime. In all, a stopped run shows success.
var figures = map[string]searchsim.Config{
	"exact":           {CutShowsSuccess: true},
	"omits":           {CutShowsSuccess: true, UsedOmitsInFlight: true},
	"lags":            {CutShowsSuccess: true, UsedLag: 10 * time.Minute},
	"lags and omits":  {CutShowsSuccess: true, UsedLag: 2 * time.Minute, UsedOmitsInFlight: true},
	"lags, and is -1": {CutShowsSuccess: true, UsedLag: 10 * time.Minute, UsedMinusOne: true},
}

// startWith starts a run of docs with the given work and budget, as one that is expected to be short.
func (r *rig) startWith(work, left time.Duration) string {
	r.Helper()
	r.sim.Spend(r.sim.Remaining() - left)
	r.sim.AddChange("docs", work, 100)
	id := r.submit("docs", queue.Request{Priority: new(budget.Urgent), Estimate: time.Minute})
	r.expect(id, api.Running, "")
	return id
}

func TestAStopThatNoReadingShowsIsNoSuccess(t *testing.T) {
	for name, config := range figures {
		for _, refill := range []struct {
			late  time.Duration
			turns bool
		}{{0, false}, {20 * time.Minute, false}, {20 * time.Minute, true}} {
			config.RefillDelay, config.WindowTurnsBeforeRefill = refill.late, refill.turns
			for _, early := range []time.Duration{10 * time.Second, 90 * time.Second, 4 * time.Minute, 30 * time.Minute} {
				t.Run(fmt.Sprintf("%s, %v before a refill of %+v", name, early, refill), func(t *testing.T) {
					r := newRig(t, config, "docs")
					id := r.startWith(90*time.Minute, time.Hour+refill.late-early-searchsim.StopDelay)
					r.ticks(170)
					r.expect(id, api.Succeeded, "")
					r.expectRuns("docs", 2, 0)
					if r.sim.CutRuns() != 1 || r.sim.Pending("docs") > 0 {
						t.Errorf("%d runs were stopped, and %d changes are not searchable", r.sim.CutRuns(), r.sim.Pending("docs"))
					}
				})
			}
		}
	}
}

func TestAStopBetweenTwoReadingsOfAnExactFigureIsNoSuccess(t *testing.T) {
	r := newRig(t, figures["exact"], "docs")
	id := r.startWith(90*time.Minute, 52*time.Minute)
	r.ticks(50)
	r.clock.Advance(15 * time.Minute) // no tick comes until after the refill
	r.ticks(45)
	r.expect(id, api.Succeeded, "")
	r.expectRuns("docs", 2, 0)
}

func TestAStopThatOthersRunsBringAboutUnderALagIsNoSuccess(t *testing.T) {
	others := []string{"a", "b", "c", "d", "e", "f", "g", "h"}
	r := newRig(t, figures["lags"], append(others, "docs")...)
	r.sim.Spend(20 * time.Hour)
	for _, name := range others {
		r.sim.AddChange(name, time.Hour, 100)
		r.sim.StartRun(name)
	}
	id := r.startWith(time.Hour, 4*time.Hour)
	r.ticks(45)
	r.expect(id, api.Waiting, "quota may have stopped it")
	r.ticks(60)
	r.expect(id, api.Succeeded, "")
	r.expectRuns("docs", 2, 0)
}

func TestAStatusWithNoRemainingFigureDoesNotShowBudgetLeft(t *testing.T) {
	config := figures["lags"]
	config.RemainingOmitted, config.UsedOmitsInFlight = true, true
	r := newRig(t, config, "docs")
	r.clock.Advance(12 * time.Hour)
	id := r.startWith(time.Hour, 20*time.Minute)
	r.ticks(3)
	r.sim.Spend(r.sim.Remaining())
	r.ticks(25)
	r.expect(id, api.Waiting, "quota may have stopped it")
}

func TestAStopThatAnUncountedRunOfOthersBringsAboutIsNoSuccess(t *testing.T) {
	r := newRig(t, figures["lags and omits"], "other", "docs")
	r.clock.Advance(12 * time.Hour)
	r.sim.AddChange("other", 3*time.Hour, 100)
	r.sim.StartRun("other")
	r.ticks(90)
	id := r.startWith(time.Hour, 20*time.Minute)
	r.ticks(25)
	r.expect(id, api.Waiting, "quota may have stopped it")
}

func TestADoubtThatProvesIdleCostsMinutesAndNoRun(t *testing.T) {
	for name, wait := range map[string]int{"exact": 0, "omits": 5, "lags": 10, "lags and omits": 5, "lags, and is -1": 15} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, figures[name], "docs")
			r.clock.Advance(12 * time.Hour)
			id := r.startWith(20*time.Minute, 20*time.Minute+30*time.Second)
			if r.ticks(21); wait > 0 {
				r.expect(id, api.Running, "waiting for the service's figure")
			}
			r.ticks(wait)
			r.expect(id, api.Succeeded, "")
			r.expectRuns("docs", 1, 0)
		})
	}
}

func TestWithBudgetToSpareASuccessIsBelievedAtOnce(t *testing.T) {
	for name, config := range figures {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, config, "docs")
			id := r.startWith(59*time.Minute, 5*time.Hour) // it ends between the last reading and the refill
			r.ticks(60)
			r.expect(id, api.Succeeded, "")
			r.expectRuns("docs", 1, 0)
			if n := r.sim.Requests()[searchsim.KindStats]; n > 61 {
				t.Errorf("a trigger and 60 ticks read the budget %d times", n)
			}
		})
	}
}

func TestAnExactFigureIsBelievedToItsLastMinutesThoughTheHistoryIsFull(t *testing.T) {
	r := newRig(t, figures["exact"], "docs")
	r.clock.Advance(2 * time.Hour)
	for range 60 {
		r.trigger("docs")
		r.ticks(5)
	}
	id := r.startWith(10*time.Minute, 12*time.Minute)
	r.ticks(11)
	r.expect(id, api.Succeeded, "")
}

func TestTheRunOfADeletedIndexerStillCountsAsUnreported(t *testing.T) {
	r := newRig(t, searchsim.Config{CutShowsSuccess: true, UsedOmitsInFlight: true, UsedLag: 10 * time.Minute, Quota: 6 * time.Hour}, "deleted", "docs")
	r.clock.Advance(12 * time.Hour)
	r.sim.AddChange("deleted", 3*time.Hour, 100)
	r.trigger("deleted")
	r.ticks(100)
	id := r.startWith(time.Hour, r.sim.Remaining())
	r.sim.Spend(r.sim.Remaining() - 20*time.Minute)
	r.ticks(11)
	r.sim.DeleteIndexer("deleted")
	r.trigger("deleted")
	r.ticks(20)
	r.expect(id, api.Waiting, "quota may have stopped it")
}
