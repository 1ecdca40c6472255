package queue_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/dispatch/tick"
	"indexgate/internal/queue"
	"indexgate/internal/testkit/searchsim"
)

func (r *rig) countReports(is func(tick.Report) bool) (n int) {
	for _, report := range r.reports {
		if is(report) {
			n++
		}
	}
	return n
}

func TestARunThatTheQuotaStoppedRunsAgainAfterTheConfirmedRefill(t *testing.T) {
	for _, config := range []searchsim.Config{{}, {CutShowsSuccess: true, NegativeRemaining: true}, {WindowTurnsBeforeRefill: true, QuotaMessage: "No."}} {
		config.RefillDelay = 20 * time.Minute
		r := newRig(t, config, "docs", "late")
		change := r.sim.AddChange("docs", 30*time.Minute, 400)
		id := r.trigger("docs")
		r.ticks(2)
		r.sim.Spend(24 * time.Hour)
		r.ticks(10)
		late := r.submit("late", queue.Request{Priority: new(budget.Urgent), Reset: true})
		if got := r.expect(id, api.Waiting, "quota stopped its run"); got.Hold != api.HoldBudget || got.ExpectedAt.Before(lateEvening.Add(time.Hour)) {
			t.Errorf("the trigger is %+v, expected at %v", got, got.ExpectedAt)
		}
		r.ticks(65)
		r.expectRuns("docs", 1, 0)
		r.expectRuns("late", 0, 0)
		r.ticks(45)
		r.expect(id, api.Succeeded, "")
		r.expect(late, api.Succeeded, "")
		r.expectRuns("docs", 2, 0)
		if _, ok := r.sim.Searchable(change); !ok {
			t.Error("the change was never indexed")
		}
		ranOut, cleared := r.countReports(func(r tick.Report) bool { return r.News.RanOut }), r.countReports(func(r tick.Report) bool { return r.News.BacklogCleared })
		if ranOut != 1 || cleared != 1 {
			t.Errorf("told %d times that the budget ran out, and %d that the backlog cleared", ranOut, cleared)
		}
	}
}

func TestALargeLoadIsContinuedAndOneWithNoProgressFails(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true}, "docs")
	r.sim.AddIndexer(searchsim.Indexer{Name: "sql", FullPass: 5 * time.Hour, Documents: 900, NoChangeTracking: true})
	r.sim.AddChange("docs", 5*time.Hour, 4000)
	docs, sql := r.trigger("docs"), r.trigger("sql")
	r.ticks(360)
	if got := r.expect(docs, api.Succeeded, "").Run; got.DocumentsProcessed != 4000 {
		t.Errorf("the runs sum to %+v, want 4000 documents", got)
	}
	r.expect(sql, api.Failed, "no progress")
	r.expectRuns("docs", 3, 0)
	r.expectRuns("sql", 2, 0)
}

func TestPassingFailuresBackOffThenFailAndOneCallRetriesThem(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "flaky", "broken")
	failure := searchsim.Outcome{Message: "Storage quota has been exceeded for this service."}
	r.sim.Script("flaky", failure)
	r.sim.Script("broken", failure, failure, failure, failure)
	flaky, broken := r.trigger("flaky"), r.trigger("broken")
	r.ticks(1)
	r.expect(broken, api.Waiting, "try 1 of 4 failed: Storage quota")
	r.ticks(20)
	r.expect(flaky, api.Succeeded, "")
	r.expect(broken, api.Failed, "Storage quota")
	r.expectRuns("broken", 4, 0)
	if n := r.countReports(func(r tick.Report) bool {
		return len(r.News.Failures) == 1 && slices.Equal(r.News.Failures[0].Indexers, []string{"broken"})
	}); n != 1 {
		t.Errorf("the failure was reported %d times", n)
	}
	for _, want := range []int{1, 0} {
		if retried, err := r.Retry(t.Context(), nil); err != nil || len(retried) != want {
			t.Fatalf("retried %+v, %v; want %d", retried, err, want)
		}
	}
	r.ticks(1)
	r.expectRuns("broken", 5, 0)
	if q := r.overview(); len(q.Failed)+len(q.Waiting)+len(q.Running) != 0 {
		t.Errorf("the queue still holds %+v", q)
	}
}

func TestOneBadIndexerNeverHoldsUpTheRest(t *testing.T) {
	for _, config := range []searchsim.Config{{}, {DisabledAcceptsPost: true}} {
		r := newRig(t, config, "deleted", "disabled", "off", "unreadable", "good")
		r.sim.SetDisabled("off", true)
		r.pause(true)
		deleted, disabled, off := r.trigger("deleted"), r.trigger("disabled"), r.trigger("off")
		unreadable, good := r.trigger("unreadable"), r.trigger("good")
		r.sim.DeleteIndexer("deleted")
		r.sim.SetDisabled("disabled", true)
		r.sim.Inject(searchsim.Fault{Indexer: "unreadable", Status: http.StatusInternalServerError, Times: searchsim.Forever})
		r.pause(false)
		r.ticks(2)
		r.expect(good, api.Succeeded, "")
		r.ticks(12)
		r.expect(deleted, api.Failed, "deleted")
		r.expect(disabled, api.Failed, "disabled")
		r.expect(off, api.Failed, "disabled")
		r.expect(unreadable, api.Waiting, "HTTP 500")

		r.clock.Advance(31 * 24 * time.Hour)
		r.ticks(1)
		if r.storedBytes("deleted") != 0 || r.storedBytes("good") == 0 {
			t.Error("only the record of an indexer that is long gone should be removed")
		}
	}
}

func TestAPostThatFailsAfterItTookEffectIsNotRepeated(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	r.sim.Inject(searchsim.Fault{Kind: searchsim.KindReset, After: true, Drop: true}, searchsim.Fault{Kind: searchsim.KindRun, After: true, Status: 500})
	id := r.submit("docs", queue.Request{Reset: true})
	r.restart()
	r.ticks(10)
	r.expect(id, api.Succeeded, "")
	r.expectRuns("docs", 1, 1)
}

func TestAWaitingResetDoesNotHoldUpOrdinaryRuns(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	r.clock.Advance(2 * time.Hour)
	r.sim.Spend(23 * time.Hour)
	reset := r.submit("docs", queue.Request{Reset: true, Priority: new(budget.Bulk), Estimate: 2 * time.Hour})
	upload := r.submit("docs", queue.Request{Priority: new(budget.Urgent)})
	r.ticks(2)
	r.expect(upload, api.Succeeded, "")
	r.expect(reset, api.Waiting, "")
	r.expectRuns("docs", 1, 0)
}

func TestIdleItReadsTheBudgetEveryFifthTickAndBeforeTheRefill(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	r.ticks(58)
	if got := r.sim.Requests(); got.Total() != 12 || got[searchsim.KindStats] != 12 {
		t.Errorf("58 idle ticks made %v", got)
	}
	r.ticks(1)
	if got := r.sim.Requests().Total(); got != 13 {
		t.Errorf("the tick before the refill brought the requests to %d, want 13", got)
	}
}

func TestTheSweepRunsWhatTheQuotaCostOthers(t *testing.T) {
	names := []string{"stopped", "scheduled", "disabled", "failed-earlier", "untouched"}
	for i := range 600 { // more than one tick's share
		names = append(names, fmt.Sprintf("tenant-%03d", i))
	}
	r := newRig(t, searchsim.Config{CutShowsSuccess: true, QuotaMessage: "No."}, names...)
	r.sim.Script("failed-earlier", searchsim.Outcome{Message: "Bad field."})
	r.sim.StartRun("failed-earlier")
	r.sim.AddChange("stopped", 30*time.Minute, 100)
	r.sim.StartRun("stopped")
	r.ticks(10)
	r.sim.Spend(24 * time.Hour)
	for _, name := range []string{"scheduled", "disabled", "tenant-599"} {
		r.sim.StartRun(name)
	}
	r.ticks(49)
	r.sim.SetDisabled("disabled", true)
	r.sim.Inject(searchsim.Fault{Kind: searchsim.KindStatus, Indexer: "stopped", Status: 500})
	r.pause(true)
	r.ticks(4)
	var waiting []string
	for _, item := range r.overview().Waiting {
		if waiting = append(waiting, item.Indexer); item.Priority != budget.Bulk || item.Triggers != 1 {
			t.Errorf("the sweep queued %+v", item)
		}
	}
	if slices.Sort(waiting); !slices.Equal(waiting, []string{"scheduled", "stopped", "tenant-599"}) {
		t.Fatalf("the sweep queued %v", waiting)
	}
	r.sim.StartRun("scheduled")
	r.ticks(1)
	r.pause(false)
	r.ticks(40)
	for name, runs := range map[string]int{"stopped": 2, "scheduled": 2, "tenant-599": 2, "disabled": 1, "failed-earlier": 1, "untouched": 0} {
		r.expectRuns(name, runs, 0)
	}
	if q := r.overview(); len(q.Waiting) != 0 || r.sim.Requests()[searchsim.KindStatus] > 700 {
		t.Errorf("after the sweep, %v wait; it took %v", q.Waiting, r.sim.Requests())
	}
}

func TestALeaseLeftByACrashRunsOutInTicks(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	stalled := r.Queue
	var overlapping []tick.Report
	r.sim.Intercept(func(searchsim.Request) *searchsim.Fault {
		r.sim.Intercept(nil)
		r.restart()
		r.ticks(2)
		overlapping = r.reports
		return nil
	})
	report, err := stalled.Tick(t.Context())
	if err != nil || !report.Skipped || !overlapping[0].Skipped || overlapping[1].Skipped {
		t.Errorf("the stalled tick gave %+v, %v; the two after it %+v", report, err, overlapping)
	}
}

func TestTheSweepFindsARunRefusedInTheSecondOfTheRefill(t *testing.T) {
	r := newRig(t, searchsim.Config{StartDelay: searchsim.Immediately, RefillDelay: 500 * time.Millisecond, QuotaMessage: "No."}, "docs")
	r.sim.Spend(24 * time.Hour)
	r.ticks(60)
	r.clock.Advance(100 * time.Millisecond)
	r.sim.StartRun("docs")
	r.every = 800 * time.Millisecond
	r.ticks(3)
	r.expectRuns("docs", 2, 0)
}
