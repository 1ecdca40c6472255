package queue_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/gate"
	"indexgate/internal/names"
	"indexgate/internal/queue"
	"indexgate/internal/testkit/searchsim"
	"indexgate/internal/trigger"
)

func TestATriggerStartsItsRunWithoutATick(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	r.sim.AddChange("docs", 20*time.Second, 5)
	id := r.trigger("docs")
	r.expect(id, api.Running, "")
	r.ticks(1)
	if got := r.expect(id, api.Succeeded, "").Run; got.DocumentsProcessed != 5 {
		t.Errorf("the run is %+v, want 5 documents", got)
	}
	before := r.sim.Requests().Total()
	r.expect(r.trigger("docs"), api.Running, "")
	if n := r.sim.Requests().Total() - before; n != 2 {
		t.Errorf("a second trigger took %d requests, want a status and a POST", n)
	}
}

func TestTriggersDuringARunGetExactlyOneMore(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	r.sim.AddChange("docs", 3*time.Minute, 1)
	first := r.trigger("docs")
	r.ticks(1)
	late := r.sim.AddChange("docs", time.Second, 1)
	second, third := r.trigger("docs"), r.trigger("docs")
	r.expect(second, api.Waiting, "began before it")
	r.ticks(3)
	r.expect(first, api.Succeeded, "")
	r.expect(second, api.Running, "")
	r.ticks(5)
	r.expect(third, api.Succeeded, "")
	r.expectRuns("docs", 2, 0)
	if _, ok := r.sim.Searchable(late); !ok {
		t.Error("the late change was never indexed")
	}
}

func TestARunThatEndedSinceTheTickDoesNotDelayTheNext(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	first := r.trigger("docs")
	r.clock.Advance(30 * time.Second)
	r.expect(r.trigger("docs"), api.Running, "")
	r.expect(first, api.Succeeded, "")
}

func TestUnknownIndexers(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "tenant-a", "tenant-b")
	for _, patterns := range [][]string{{"tenant-a", "tenant-c"}, {"tenant-a", "tennant-*"}} {
		_, err := r.try(queue.Request{Patterns: patterns})
		if missing, ok := errors.AsType[*names.NotFoundError](err); !ok || !slices.Contains(missing.Near, "tenant-a") {
			t.Errorf("%v gave %v, want near names", patterns, err)
		}
	}
	if n := r.storedBytes("tenant-a"); n != 0 {
		t.Errorf("a refused request stored %d bytes", n)
	}
	if got := r.expect(r.trigger("Tenant-B"), api.Running, ""); got.Indexer != "tenant-b" {
		t.Errorf("a slip of case triggered %q", got.Indexer)
	}

	r.sim.Inject(searchsim.Fault{Status: http.StatusServiceUnavailable, Times: searchsim.Forever})
	known, unknown := r.trigger("tenant-a"), r.trigger("ghost")
	if _, err := r.try(queue.Request{Patterns: []string{"tenant-*"}}); err == nil {
		t.Error("a glob was accepted though the list cannot be read")
	}
	r.ticks(10)
	r.expect(known, api.Waiting, "HTTP 503")
	r.sim.ClearFaults()
	r.ticks(2)
	r.expect(known, api.Succeeded, "")
	r.expect(unknown, api.Failed, "does not exist")
}

func TestARepeatedKeyGetsTheFirstAnswer(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	req := queue.Request{Key: "deploy-7", Reset: true}
	first := r.submit("docs", req)
	r.ticks(10)
	for i := range 100 { // ordinary keys cannot push out that of a reset
		r.submit("docs", queue.Request{Key: fmt.Sprint(i)})
	}
	if again := r.submit("docs", req); again != first {
		t.Errorf("the key made %s after %s", again, first)
	}
	r.ticks(5)
	r.expectRuns("docs", 3, 1)
}

func TestAKeyWhoseTriggerFailedOrWasCancelledRunsAgainButResetsOnce(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	req := queue.Request{Key: "deploy-7", Reset: true}
	r.pause(true)
	r.cancel(r.submit("docs", req))
	r.pause(false)
	r.sim.Script("docs", searchsim.Outcome{Status: "persistentFailure", Message: "The index is gone."})
	second := r.submit("docs", req)
	r.ticks(2)
	r.expect(second, api.Failed, "The index is gone.")
	third := r.submit("docs", req)
	r.ticks(10)
	r.expect(third, api.Succeeded, "")
	r.expectRuns("docs", 2, 1)
}

func TestStateStaysBoundedHoweverManyTriggersArrive(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	oldest := r.trigger("docs")
	for range 60 {
		r.ticks(1)
		r.trigger("docs")
	}
	r.ticks(1)
	if _, err := r.Find(t.Context(), []string{oldest}); !errors.Is(err, trigger.ErrForgotten) {
		t.Errorf("the oldest trigger gives %v, want it forgotten", err)
	}
	r.pause(true)
	var ids []string
	for i := range 3000 {
		ids = append(ids, r.submit("docs", queue.Request{Priority: new(budget.Priority(i%3 - 1)), Reset: i%2 == 0, Key: fmt.Sprint(i)}))
	}
	if n := r.storedBytes("docs"); n > 5000 {
		t.Errorf("the record takes %d bytes", n)
	}
	r.restart()
	r.expect(ids[0], api.Waiting, "paused")
	r.pause(false)
	r.ticks(10)
	for _, id := range ids {
		r.expect(id, api.Succeeded, "")
	}
	r.expectRuns("docs", 62, 1)
}

func TestRacingRequestsCannotSpendTheSameSeconds(t *testing.T) {
	names := []string{"a", "b", "c", "d", "e", "f"}
	r := newRig(t, searchsim.Config{}, names...)
	r.clock.Advance(2 * time.Hour)
	r.sim.Spend(21 * time.Hour)
	results := make(chan error)
	for _, name := range names {
		r.restart()
		go func(q *queue.Queue) {
			_, err := q.Submit(t.Context(), queue.Request{Patterns: []string{name}, Priority: new(budget.Urgent), Estimate: 2 * time.Hour})
			results <- err
		}(r.Queue)
	}
	for range names {
		r.must(<-results)
	}
	if n := r.sim.Requests()[searchsim.KindRun]; n != 1 {
		t.Errorf("%d runs of 2 hours were started on 3 hours of budget", n)
	}
}

func TestABurstOfQuestionsNeitherWaitsNorFloodsTheService(t *testing.T) {
	r := newRig(t, searchsim.Config{ThrottleStats: true}, "docs")
	for range 50 {
		_, budgetErr := r.Budget(t.Context())
		_, checkErr := r.Check(t.Context(), gate.Request{})
		r.must(errors.Join(budgetErr, checkErr))
	}
	if n, waited := r.sim.Requests().Total(), r.clock.Now().Sub(lateEvening); n != 3 || waited != 0 {
		t.Errorf("100 questions made %d requests and waited %v", n, waited)
	}
	r.sim.Spend(24 * time.Hour)
	r.clock.Advance(2 * time.Second)
	if d, err := r.Check(t.Context(), gate.Request{}); err != nil || d.Reason != budget.QuotaExhausted {
		t.Errorf("once the quota is spent the decision is %+v, %v", d, err)
	}
}

func TestAKeyCancelledWhileItsResetIsUnansweredResetsOnce(t *testing.T) {
	for _, tookEffect := range []bool{true, false} {
		r := newRig(t, searchsim.Config{}, "docs")
		req := queue.Request{Key: "deploy-7", Reset: true}
		r.sim.Inject(searchsim.Fault{Kind: searchsim.KindReset, After: tookEffect, Drop: true})
		r.cancel(r.submit("docs", req))
		again := r.submit("docs", req)
		r.ticks(20)
		r.expect(again, api.Succeeded, "")
		r.expectRuns("docs", 1, 1)
	}
}
