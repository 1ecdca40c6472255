package queue_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/dispatch/tick"
	"indexgate/internal/names"
	"indexgate/internal/queue"
	"indexgate/internal/store"
	"indexgate/internal/testkit/searchsim"
)

func (r *rig) indexer(name string) (x api.Indexer) {
	r.Helper()
	var err error
	r.call(func(ctx context.Context) { x, err = r.Indexer(ctx, name) })
	r.must(err)
	return x
}

// countedReads is a store that counts its reads.
type countedReads struct {
	store.Store
	reads atomic.Int64
}

func (s *countedReads) Get(ctx context.Context, key string) (store.Item, error) {
	s.reads.Add(1)
	return s.Store.Get(ctx, key)
}

func TestAnIndexerSaysWhetherAnUploadIsSearchableAndIfNotWhen(t *testing.T) {
	r := newSettlingRig(t, "docs", "new")
	r.sim.SeedHistory("docs", searchsim.Past{Ago: time.Hour, Duration: 14 * time.Second, Documents: 1})
	counted := &countedReads{Store: r.store}
	r.store = counted
	r.restart()
	r.apply("{indexers: docs, weight: 4}")

	hourAgo := r.clock.Now().Add(-time.Hour)
	if x := r.indexer("DOCS"); x.Indexer != "docs" || x.State != api.Idle || !x.UpToDate || !x.UpToDateAsOf.Equal(hourAgo) || string(x.Rules) != `{"weight":4}` {
		t.Errorf("before the function has run it: %+v", x)
	}
	if x := r.indexer("new"); x.UpToDate || x.UpToDateAsOf != nil || x.LastRun != nil {
		t.Errorf("an indexer that has never run: %+v", x)
	}
	if _, err := r.Indexer(t.Context(), "dosc"); !errors.As(err, new(*names.NotFoundError)) {
		t.Errorf("an unknown name gives %v", err)
	}

	r.upload()
	uploaded, requests, reads := r.clock.Now(), r.sim.Requests().Total(), counted.reads.Load()
	x := r.indexer("docs")
	if x.State != api.Waiting || x.UpToDate || !x.UpToDateAsOf.Equal(hourAgo) || x.ExpectedDoneAt.Sub(uploaded.Add(48*time.Second)).Abs() > 10*time.Second {
		t.Errorf("after an upload: %+v", x)
	}
	if r.sim.Requests().Total() != requests || counted.reads.Load() != reads+1 {
		t.Errorf("the question took %d requests and %d reads", r.sim.Requests().Total()-requests, counted.reads.Load()-reads)
	}
	r.ticks(2)
	if x := r.indexer("docs"); !x.UpToDate || !x.UpToDateAsOf.After(uploaded) || x.ExpectedDoneAt != nil || x.UsedSeconds != 28 || x.LastSuccess.DocumentsProcessed != 1 {
		t.Errorf("after its run: %+v", x)
	}

	statuses := r.sim.Requests()[searchsim.KindStatus]
	if r.ticks(100); r.sim.Requests()[searchsim.KindStatus] != statuses {
		t.Errorf("while nobody else ran anything, the requests came to %v", r.sim.Requests())
	}
	r.sim.StartRun("new")
	r.ticks(10)
	if x := r.indexer("new"); !x.UpToDate {
		t.Errorf("after someone else's run: %+v", x)
	}
}

func TestAnIndexerWhoseFirstTriggerWaitsShowsItsHistory(t *testing.T) {
	r := newSettlingRig(t, "docs")
	r.sim.SeedHistory("docs", searchsim.Past{Ago: time.Hour, Duration: 14 * time.Second, Documents: 1})
	now, id := r.clock.Now(), r.trigger("docs")
	r.sim.Inject(searchsim.Fault{Kind: searchsim.KindStatus, Status: http.StatusInternalServerError, Times: 1})
	if x := r.indexer("docs"); x.State != api.Waiting || x.LastRun != nil {
		t.Errorf("while its history cannot be read: %+v", x)
	}
	for range 3 {
		x := r.indexer("docs")
		if x.UpToDate || x.UpToDateAsOf == nil || !x.UpToDateAsOf.Equal(now.Add(-time.Hour)) || !x.ExpectedDoneAt.Equal(now.Add(44*time.Second)) {
			t.Fatalf("while its trigger settles: %+v", x)
		}
	}
	if n := r.sim.Requests()[searchsim.KindStatus]; n != 2 {
		t.Errorf("its status was read %d times", n)
	}
	r.ticks(2)
	r.expect(id, api.Succeeded, "")
}

func TestALaterRunOutsideTheQueueClearsAFailure(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true}, "docs")
	r.sim.Script("docs", searchsim.Outcome{Status: "persistentFailure", Message: "The index is gone."})
	id := r.trigger("docs")
	r.ticks(600)
	if x := r.indexer("docs"); x.State != api.Failed || x.UpToDate || r.sim.Requests()[searchsim.KindStatus] > 20 {
		t.Errorf("the indexer is %+v, after %v", x, r.sim.Requests())
	}
	r.sim.StartRun("docs")
	r.ticks(61)
	if x := r.indexer("docs"); !x.UpToDate || len(r.overview().Failed) > 0 {
		t.Errorf("after someone else's success the indexer is %+v", x)
	}
	r.expect(id, api.Failed, "The index is gone.")
}

func TestFailedDocumentsStandUntilARunHasProcessedAsMany(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true}, "docs")
	r.sim.Script("docs", searchsim.Outcome{
		Message: "Could not execute skill.", Documents: 11, FailedDocuments: 11,
		Errors: []searchsim.ItemError{{Key: "a", Message: "Could not execute skill.", StatusCode: 429, Name: "Enrichment.Embedding.#2", Details: "TooManyRequests"}},
	})
	id := r.trigger("docs")
	r.ticks(1)
	r.expect(id, api.Waiting, "Could not execute skill (Enrichment.Embedding.#2, status 429). TooManyRequests")
	r.ticks(5)
	if got := r.expect(id, api.Succeeded, "11 documents failed, and running again will not fix that"); got.Run.DocumentsFailed != 11 || !strings.Contains(got.Why, "429") {
		t.Errorf("after a retry that found nothing: %+v", got)
	}
	if n := r.countReports(func(r tick.Report) bool { return len(r.News.Documents) == 1 }); n != 1 {
		t.Errorf("the failed documents were reported %d times", n)
	}

	for _, c := range []struct{ documents, failed int }{{3, 11}, {11, 0}} {
		r.sim.AddChange("docs", time.Second, c.documents)
		id := r.trigger("docs")
		r.ticks(1)
		if got := r.expect(id, api.Succeeded, "").Run; got.DocumentsFailed != int64(c.failed) || len(r.overview().Partial) != min(c.failed, 1) {
			t.Errorf("after a run over %d documents: %+v", c.documents, got)
		}
	}
}

func TestWarningsAndAnEmptyFullPassAreTold(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true}, "docs")
	r.sim.AddIndexer(searchsim.Indexer{Name: "empty"})
	r.sim.Script("docs", searchsim.Outcome{Documents: 1, Warnings: []searchsim.Warning{{Key: "a", Message: "No projection.", Name: "Enrichment.Split.#1"}}})
	warned, empty := r.trigger("docs"), r.submit("empty", queue.Request{Reset: true})
	r.ticks(2)
	if got := r.expect(warned, api.Succeeded, "1 warning, so content may have been skipped (the first: No projection (Enrichment.Split.#1))"); got.Run.DocumentWarnings != 1 {
		t.Errorf("the run is %+v", got.Run)
	}
	r.expect(empty, api.Succeeded, "the full pass found no documents")
}
