package queue_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/gate"
	"indexgate/internal/queue"
	"indexgate/internal/search"
	"indexgate/internal/state"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/memstore"
	"indexgate/internal/testkit/searchsim"
	"indexgate/internal/webhook"
)

func TestAGatewaysPageProvesNeitherADeletionNorAReset(t *testing.T) {
	for _, page := range []searchsim.Fault{
		searchsim.GatewayPage(searchsim.KindStatus, 404), searchsim.GatewayPage(searchsim.KindGet, 404), searchsim.GatewayPage(searchsim.KindRun, 404),
		searchsim.GatewayPage(searchsim.KindReset, 200), searchsim.GatewayPage(searchsim.KindRun, 200), searchsim.GatewayPage(searchsim.KindRun, 400),
		{Kind: searchsim.KindStatus, Status: 404, Body: `{"statusCode":404,"message":"Resource not found"}`},
		{Kind: searchsim.KindStatus, Status: 200, Body: `{"status":"ok"}`},
	} {
		r := newRig(t, searchsim.Config{NoQuota: true}, "docs")
		page.Times = 2
		r.sim.Inject(page)
		id := r.submit("docs", queue.Request{Reset: true})
		r.ticks(20)
		r.expect(id, api.Succeeded, "")
		r.expectRuns("docs", 1, 1)
	}
}

func TestAfterOneEmptyHistoryAnOldSuccessIsNotOurRun(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true, ShowDelay: 90 * time.Second}, "docs")
	r.sim.SeedHistory("docs", searchsim.Past{Ago: 2 * time.Hour, Duration: time.Second, Documents: 1})
	r.sim.AddChange("docs", 3*time.Minute, 5)
	r.sim.Inject(searchsim.EmptyHistory())
	id := r.trigger("docs")
	r.ticks(2)
	r.expect(id, api.Running, "")
	r.ticks(3)
	r.expect(id, api.Succeeded, "")
	r.expectRuns("docs", 1, 0)
}

func TestOneWrongDateDoesNotLetRunsIntoASpentQuota(t *testing.T) {
	for _, wrong := range []time.Duration{40 * time.Minute, 30 * time.Hour, -40 * time.Minute} {
		r := newRig(t, searchsim.Config{}, "docs")
		r.clock.Advance(10 * time.Hour)
		r.sim.Inject(searchsim.Fault{Kind: searchsim.KindStats, WrongDate: wrong})
		r.ticks(1)
		r.sim.Spend(24 * time.Hour)
		id := r.trigger("docs")
		r.ticks(10)
		r.expect(id, api.Waiting, "quota is spent")
		r.expectRuns("docs", 0, 0)
	}
}

func TestOneWrongDateDoesNotMakeAnEarlierRunOurs(t *testing.T) {
	for _, wrong := range []time.Duration{40 * time.Minute, -40 * time.Minute} {
		for skip := range 3 {
			t.Run(fmt.Sprint(wrong, " after ", skip), func(t *testing.T) {
				r := newRig(t, searchsim.Config{NoQuota: true, ShowDelay: 150 * time.Second, SecondPost: searchsim.SecondPostMerged}, "docs")
				r.sim.StartRun("docs")
				r.clock.Advance(8 * time.Second)
				r.sim.AddChange("docs", time.Minute, 5)
				r.sim.Inject(searchsim.Fault{Kind: searchsim.KindStatus, WrongDate: wrong, Skip: skip})
				id := r.trigger("docs")
				r.ticks(15)
				if r.expect(id, api.Succeeded, ""); r.sim.Pending("docs") > 0 {
					t.Error("the change is not searchable")
				}
				r.expectRuns("docs", 2, 0)
			})
		}
	}
}

func TestAStatedQuotaHoldsWithoutARemainingFigure(t *testing.T) {
	r := newRig(t, searchsim.Config{RemainingOmitted: true}, "docs")
	r.sim.Spend(24 * time.Hour)
	r.expect(r.trigger("docs"), api.Waiting, "quota is spent")
}

func TestARefusalInTheTimeLimitsWordsIsTheQuotas(t *testing.T) {
	r := newRig(t, searchsim.Config{QuotaMessage: "The execution time quota has been reached."}, "docs")
	r.sim.SeedHistory("docs", searchsim.Past{Ago: time.Hour, Duration: 5 * time.Minute, Documents: 9})
	id := r.trigger("docs")
	r.sim.Spend(24 * time.Hour)
	r.ticks(2)
	if got := r.expect(id, api.Waiting, "the daily quota refused its run"); got.EstimateSeconds != 300 {
		t.Errorf("the trigger is %+v", got)
	}
}

func TestARunThatTheQuotaStoppedUnderALagIsRepeatedThoughItShowsAFailure(t *testing.T) {
	r := newRig(t, searchsim.Config{UsedLag: 14 * time.Minute, QuotaMessage: "No."}, "docs")
	r.clock.Advance(22 * time.Hour)
	id := r.startWith(time.Hour, 10*time.Minute)
	r.ticks(30)
	r.expect(id, api.Waiting, "the daily quota stopped its run")
	r.expectRuns("docs", 1, 0)
	r.ticks(220)
	r.expect(id, api.Succeeded, "")
	r.expectRuns("docs", 2, 0)
}

func TestAStuckIndexerWhoseTimestampsMoveFailsAfterTwoRuns(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true, BlobTrackingStates: true}, "docs")
	r.sim.AddIndexer(searchsim.Indexer{Name: "stuck", FullPass: 5 * time.Hour, Documents: 900, NoChangeTracking: true})
	r.sim.AddChange("docs", 5*time.Hour, 4000)
	docs, stuck := r.trigger("docs"), r.trigger("stuck")
	r.ticks(360)
	r.expect(docs, api.Succeeded, "")
	r.expect(stuck, api.Failed, "no progress")
	r.expectRuns("stuck", 2, 0)
}

func TestCancellingOneTriggerLeavesAnothersEstimate(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	r.clock.Advance(12 * time.Hour)
	r.sim.Spend(21 * time.Hour)
	request := queue.Request{Estimate: 2 * time.Hour, Awaited: true}
	kept := r.submit("docs", request)
	r.cancel(r.submit("docs", request))
	r.ticks(5)
	if got := r.expect(kept, api.Waiting, ""); got.Hold != api.HoldBudget || got.EstimateSeconds != 7200 {
		t.Errorf("the trigger is %+v", got)
	}
}

func TestUnderACapOnADedicatedTierALongRunCountsInFull(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true, TimeLimit: 24 * time.Hour}, "docs")
	r.clock.Advance(2 * time.Hour)
	r.sim.SeedHistory("docs", searchsim.Past{Ago: 48 * time.Hour, Duration: 10 * time.Hour, Documents: 9000})
	d, err := r.Check(t.Context(), gate.Request{Patterns: []string{"docs"}, Cap: 8 * time.Hour})
	if err != nil || d.Allowed || *d.EstimatedSeconds != 36000 {
		t.Errorf("the decision is %+v, %v", d, err)
	}
}

func TestAnUnknownFullPassIsPricedFromTheSizeOfItsIndex(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	r.clock.Advance(12 * time.Hour)
	r.sim.SeedHistory("docs", searchsim.Past{Ago: time.Hour, Duration: 8 * time.Second, Documents: 2})
	r.sim.Spend(21 * time.Hour) // too little for a run to the time limit
	id := r.submit("docs", queue.Request{Reset: true, Awaited: true})
	if got := r.expect(id, api.Running, ""); got.EstimateSeconds != 80*4 {
		t.Errorf("the trigger is %+v", got)
	}
}

func TestAScheduleThatKeepsAnIndexerBusyServesItsTrigger(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true, StartDelay: searchsim.Immediately})
	r.sim.AddIndexer(searchsim.Indexer{Name: "busy", Overhead: 299 * time.Second, Schedule: searchsim.Schedule{Interval: 5 * time.Minute, Start: lateEvening}})
	r.clock.Advance(90 * time.Second)
	change := r.sim.AddChange("busy", 0, 1)
	id, reset := r.trigger("busy"), r.submit("busy", queue.Request{Reset: true})
	r.ticks(12)
	r.expect(id, api.Succeeded, "")
	r.expect(reset, api.Waiting, "")
	if _, searchable := r.sim.Searchable(change); !searchable || r.sim.Requests()[searchsim.KindRun] > 0 {
		t.Errorf("searchable: %t, after %v", searchable, r.sim.Requests())
	}
}

func TestAResetFindsTheGapBetweenScheduledRuns(t *testing.T) {
	for _, schedule := range []struct{ interval, run time.Duration }{
		{5 * time.Minute, 295 * time.Second},
		{2 * time.Hour, 2*time.Hour - 20*time.Second},
	} {
		r := newRig(t, searchsim.Config{NoQuota: true, StartDelay: searchsim.Immediately})
		r.alarms = &clocktest.Alarms{Clock: r.clock}
		r.restart()
		r.sim.AddIndexer(searchsim.Indexer{Name: "busy", Overhead: schedule.run, Schedule: searchsim.Schedule{Interval: schedule.interval, Start: lateEvening}})
		r.clock.Advance(schedule.interval + 90*time.Second) // No tick falls between two runs.
		id := r.submit("busy", queue.Request{Reset: true})
		r.ticks(int(schedule.interval / time.Minute))
		r.expect(id, api.Running, "")
		r.expectRuns("busy", 3, 1)
	}
}

func TestHungRunsHoldNoPlacesAndTheirTriggersFail(t *testing.T) {
	for _, ours := range []bool{false, true} {
		r := newRig(t, searchsim.Config{Quota: 2 * time.Hour}, "good")
		r.clock.Advance(time.Hour)
		var ids []string
		for i := range 12 {
			name := fmt.Sprint("hung-", i)
			r.sim.AddIndexer(searchsim.Indexer{Name: name})
			r.sim.Script(name, searchsim.Outcome{Hangs: true})
			if !ours {
				r.sim.StartRun(name)
				r.clock.Advance(5 * time.Second)
			}
			ids = append(ids, r.submit(name, queue.Request{Estimate: time.Second, Priority: new(budget.Urgent)}))
		}
		for range 9 {
			r.every = 10 * time.Minute
			r.ticks(20)
			r.every = time.Minute
			good := r.submit("good", queue.Request{Estimate: 10 * time.Second})
			r.ticks(2)
			r.expect(good, api.Succeeded, "")
		}
		for _, id := range ids {
			r.expect(id, api.Failed, "past every time limit")
		}
	}
}

func TestNamesThatProveUnknownTakeNoPlacesAndAWrongCaseIsCorrectedLater(t *testing.T) {
	r := newRig(t, searchsim.Config{Quota: time.Hour}, "docs", "Mixed")
	r.clock.Advance(2 * time.Hour)
	r.sim.Inject(searchsim.Fault{Status: 503, Times: searchsim.Forever})
	request := queue.Request{Estimate: time.Second}
	for i := range 40 {
		r.submit(fmt.Sprint("a-ghost-", i), request)
	}
	r.clock.Advance(time.Second)
	ids := map[string]string{"docs": r.submit("DOCS", request), "Mixed": r.submit("mixed", request)}
	r.sim.ClearFaults()
	r.ticks(2)
	for name, id := range ids {
		if got := r.expect(id, api.Succeeded, ""); got.Indexer != name {
			t.Errorf("the trigger is %+v", got)
		}
	}
	if x := r.indexer("DOCS"); x.Indexer != "docs" || !x.UpToDate || len(r.overview().Failed) != 40 {
		t.Errorf("the indexer is %+v", x)
	}
}

func TestAServiceThatAnswersInElevenSecondsGetsItsRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sim := searchsim.New(searchsim.Config{Latency: 11 * time.Second})
		sim.AddIndexer(searchsim.Indexer{Name: "docs", Overhead: time.Second})
		endpoint, _ := search.ParseEndpoint(searchsim.Endpoint)
		q := queue.New(queue.Options{Store: memstore.New(), Gate: gate.Gate{Search: search.New(search.Config{Endpoint: endpoint, Transport: sim})}})
		triggers, err := q.Submit(t.Context(), queue.Request{Patterns: []string{"DOCS"}, Reset: true})
		if err != nil {
			t.Fatal(err)
		}
		for range 5 {
			ctx, cancel := context.WithTimeout(t.Context(), 110*time.Second)
			_, _ = q.Tick(ctx)
			cancel()
		}
		found, err := q.Find(t.Context(), []string{triggers[0].ID})
		_, globErr := q.Submit(t.Context(), queue.Request{Patterns: []string{"d*"}})
		_, budgetErr := q.Budget(t.Context())
		if err = errors.Join(err, globErr, budgetErr); err != nil || found[0].State != api.Succeeded || len(sim.Resets("docs")) != 1 {
			t.Errorf("the trigger is %+v, %v", found, err)
		}
	})
}

func TestATriggerInFlightSaysWhenTheServiceCannotBeRead(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs", "other")
	id := r.trigger("docs")
	r.sim.Inject(searchsim.Fault{Status: 503, Times: searchsim.Forever})
	r.ticks(5)
	r.expect(id, api.Running, "the service cannot be read")
	if q := r.overview(); !q.TroubleSince.Equal(lateEvening.Add(time.Minute)) {
		t.Errorf("the trouble began at %v", q.TroubleSince)
	}

	r.sim.ClearFaults()
	r.refuseRuns("", 403, searchsim.Forever)
	r.trigger("other")
	r.ticks(5)
	if q := r.overview(); q.Trouble != "" || !strings.Contains(q.Refusal, "403") {
		t.Errorf("with every run refused, the queue is %+v", q)
	}
	r.sim.ClearFaults()
	r.ticks(2 * state.MaxErrorTicks)
	if q := r.overview(); q.Refusal != "" {
		t.Errorf("the service still refuses: %s", q.Refusal)
	}
}

func TestAStoreIsRefusedByAnotherServiceUnlessItIsMovedOnPurpose(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true}, "docs")
	r.pause(true)
	id := r.submit("docs", queue.Request{Reset: true})
	r.pause(false)

	r.endpoint = "https://other.search.example"
	r.restart()
	_, tickErr := r.Tick(t.Context())
	_, submitErr := r.try(queue.Request{Patterns: []string{"docs"}})
	for _, err := range []error{r.Open(t.Context(), true), tickErr, submitErr, r.Wake(t.Context(), []string{"docs"})} {
		if !errors.Is(err, state.ErrOtherService) || !strings.Contains(err.Error(), "INDEXGATE_MOVE_FROM="+searchsim.Endpoint) {
			t.Errorf("got %v", err)
		}
	}
	r.expectRuns("docs", 0, 0)

	r.moveFrom = searchsim.Endpoint
	r.restart()
	r.ticks(1)
	r.moveFrom = ""
	r.restart()
	r.ticks(20)
	r.expect(id, api.Succeeded, "")
}

func TestDamageIsNamedAndCanBeCleared(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true}, "docs", "good")
	r.apply("{indexers: good, weight: 2}")
	r.blobs(webhook.Blob{Container: "good", Path: "a"})
	r.overwrite("indexer/docs", []byte(`{"format":2,"indexer":"do`))
	if _, err := r.try(queue.Request{Patterns: []string{"docs"}}); err == nil || !strings.Contains(err.Error(), "indexgate queue cancel docs") {
		t.Errorf("a trigger gives %v", err)
	}
	if q := r.overview(); len(q.Damaged) != 1 || q.Damaged[0].Indexer != "docs" {
		t.Errorf("the queue is %+v", q)
	}
	if done, err := r.CancelAll(t.Context(), []string{"docs"}); err != nil || !slices.Equal(done.Cleared, []string{"docs"}) {
		t.Fatalf("cancelling gives %+v, %v", done, err)
	}
	r.expect(r.trigger("docs"), api.Running, "")

	for _, key := range []string{"routes", "rules", "service"} {
		r.overwrite(key, []byte("damaged"))
		r.restart()
		id := r.blobs(webhook.Blob{Container: "good", Path: "a"})[0].ID
		r.apply("{indexers: good, weight: 2}")
		if paused := r.overview().Paused; paused != (key == "service") {
			t.Errorf("after damage to %s, paused is %t", key, paused)
		}
		r.pause(false)
		r.ticks(3)
		r.expect(id, api.Succeeded, "")
	}
}
