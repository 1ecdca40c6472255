package queue_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/queue"
	"indexgate/internal/testkit/searchsim"
)

func (r *rig) refuseRuns(indexer string, status, times int) {
	r.sim.Inject(searchsim.Fault{Kind: searchsim.KindRun, Indexer: indexer, Status: status, Times: times})
}

func TestIndexersThatCannotBeStartedGiveBackTheirSecondsAndPlaces(t *testing.T) {
	for name, c := range map[string]struct {
		bad      int
		estimate time.Duration
	}{"seconds": {1, 2 * time.Hour}, "places": {14, time.Second}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, searchsim.Config{}, "good")
			r.clock.Advance(2 * time.Hour)
			r.sim.Spend(19*time.Hour + 30*time.Minute)
			for i := range c.bad {
				name := fmt.Sprint("bad-", i)
				r.sim.AddIndexer(searchsim.Indexer{Name: name})
				r.refuseRuns(name, http.StatusInternalServerError, searchsim.Forever)
				r.submit(name, queue.Request{Estimate: c.estimate})
			}
			good := r.submit("good", queue.Request{Estimate: 30 * time.Minute})
			r.expect(good, api.Waiting, "")
			r.ticks(15)
			r.expect(good, api.Succeeded, "")
		})
	}
}

func TestARunThatWasRefusedManyTimesStillRunsOnce(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	r.refuseRuns("docs", http.StatusServiceUnavailable, 6)
	id := r.submit("docs", queue.Request{Reset: true})
	r.ticks(60)
	r.expect(id, api.Succeeded, "")
	r.expectRuns("docs", 1, 1)
}

func TestATriggerKeepsTheErrorOfItsPostUntilTheNext(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	r.every = time.Second
	r.refuseRuns("docs", http.StatusForbidden, searchsim.Forever)
	id := r.trigger("docs")
	for range 30 {
		r.ticks(1)
		if got := r.expect(id, api.Waiting, "HTTP 403"); got.Hold != api.HoldService {
			t.Fatalf("the trigger is %+v", got)
		}
	}
}

func TestADayOfErrorsFailsATriggerAndAnOutageDoesNot(t *testing.T) {
	const day = 24 * 60
	for _, kind := range []searchsim.Kind{searchsim.KindStatus, searchsim.KindRun, searchsim.KindReset} {
		r := newRig(t, searchsim.Config{}, "docs")
		r.sim.SeedHistory("docs", searchsim.Past{Ago: time.Hour, Duration: 8 * time.Second, Documents: 2})
		r.sim.Inject(searchsim.Fault{Kind: kind, Status: http.StatusInternalServerError, Times: searchsim.Forever})
		id := r.submit("docs", queue.Request{Reset: true})
		r.ticks(day - 60)
		r.expect(id, api.Waiting, "HTTP 500")
		r.ticks(120)
		r.expect(id, api.Failed, "HTTP 500")
		if q := r.overview(); len(q.Running)+len(q.Waiting) != 0 || q.Failed[0].Reset != (kind != searchsim.KindRun) {
			t.Errorf("with %v failing, the queue holds %+v", kind, q)
		}
	}

	// An empty history may hide a reset, so it is read three times before each new one. That takes half as long again.
	neverRun := newRig(t, searchsim.Config{}, "docs")
	neverRun.sim.Inject(searchsim.Fault{Kind: searchsim.KindReset, Status: http.StatusInternalServerError, Times: searchsim.Forever})
	reset := neverRun.submit("docs", queue.Request{Reset: true})
	neverRun.ticks(day*3/2 + 60)
	neverRun.expect(reset, api.Failed, "HTTP 500")

	r := newRig(t, searchsim.Config{}, "docs")
	id := r.trigger("docs")
	r.sim.Inject(searchsim.Fault{Status: http.StatusServiceUnavailable, Times: searchsim.Forever})
	for range 2 * day {
		r.ticks(1)
		r.submit("docs", queue.Request{Awaited: true})
	}
	r.expect(id, api.Running, "")
}

func TestARunThatStartsAfterManyErrorsIsRecognised(t *testing.T) {
	for refused := range 8 {
		r := newRig(t, searchsim.Config{}, "docs")
		if refused > 0 {
			r.refuseRuns("docs", http.StatusServiceUnavailable, refused)
		}
		r.sim.Inject(searchsim.Fault{Kind: searchsim.KindRun, After: true, Status: http.StatusInternalServerError})
		id := r.trigger("docs")
		r.ticks(60)
		r.expect(id, api.Succeeded, "")
		r.expectRuns("docs", 1, 0)
	}
}
