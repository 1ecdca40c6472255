package cli_test

import (
	"fmt"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

// misleading holds the services whose figure can be above zero after a stop that shows success.
var misleading = map[string]searchsim.Config{
	"lags":           {CutShowsSuccess: true, UsedLag: 10 * time.Minute},
	"lags and omits": {CutShowsSuccess: true, UsedLag: 2 * time.Minute, UsedOmitsInFlight: true},
}

func TestAStopThatTheFigureShowsLateIsInterrupted(t *testing.T) {
	for name, config := range misleading {
		t.Run(name, func(t *testing.T) {
			simulate(t, config, func(r *rig) {
				r.sim.AddChange("docs", time.Hour, 600)
				r.spendDownTo(30 * time.Minute)
				r.run(with{"priority": "urgent"}).want(3, "outcome=interrupted", "reason=quota-exhausted").says("quota may have stopped it")
			})
		})
	}
}

func TestAStopThatTheRefillHidesIsRunAgain(t *testing.T) {
	for name, config := range misleading {
		for _, config.RefillDelay = range []time.Duration{0, 7 * time.Minute} {
			t.Run(fmt.Sprint(name, ", refill ", config.RefillDelay, " late"), func(t *testing.T) {
				simulate(t, config, func(r *rig) {
					time.Sleep(r.untilRefill() - 36*time.Minute + config.RefillDelay)
					r.sim.AddChange("docs", time.Hour, 600)
					r.spendDownTo(30 * time.Minute)
					r.run(with{"priority": "urgent"}).want(0, "outcome=succeeded")
					r.wantRuns("docs", 2)
					r.wantCaughtUp("docs")
				})
			})
		}
	}
}

func TestARunThatNearlySpendsTheBudgetSucceedsOnceTheFigureHasIt(t *testing.T) {
	underEachUnknown(t, func(r *rig) {
		r.spendDownTo(12 * time.Minute)
		r.run(with{"priority": "urgent"}).want(0, "outcome=succeeded").within(27 * time.Minute)
		r.wantRuns("docs", 1)
	})
}

func TestATimeoutDuringADoubtSaysSo(t *testing.T) {
	simulate(t, misleading["lags"], func(r *rig) {
		r.spendDownTo(11 * time.Minute)
		r.run(with{"priority": "urgent", "timeout": "15m"}).want(1, "outcome=timed-out").says("after 15 min; its run has ended")
	})
}
