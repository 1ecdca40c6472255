package server_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/server"
	"indexgate/internal/testkit/searchsim"
	"indexgate/internal/web"
)

func (r *rig) client() *api.Client {
	client, err := api.NewClient(origin+"/", token, web.Config{Clock: r.clock, Transport: r})
	r.must(err)
	return client
}

func TestTheClientFollowsTriggersToTheirEnd(t *testing.T) {
	r := newRig(t)
	client, ctx := r.client(), t.Context()
	r.sim.AddChange("docs", time.Minute, 15)
	request := api.TriggerRequest{Indexers: []string{"docs", "tenant-*"}, Priority: budget.Urgent, EstimateSeconds: 90, Awaited: true}
	first, err := client.Submit(ctx, request, "run-1")
	r.must(err)
	again, err := client.Submit(ctx, request, "run-1")
	r.must(err)
	if len(first) != 3 || first[0].ID != again[0].ID || first[0].State != api.Running || first[0].EstimateSeconds != 90 {
		t.Fatalf("got %+v, then %+v", first, again)
	}

	r.tick(5)
	found, err := client.Find(ctx, []string{first[2].ID, first[0].ID})
	r.must(err)
	if found[0].Indexer != "tenant-2" || found[1].State != api.Succeeded || found[1].Run.DocumentsProcessed != 15 {
		t.Errorf("found %+v", found)
	}
	b, err := client.Budget(ctx)
	if r.must(err); *b.UsedSeconds != budget.Seconds(r.sim.Used()) {
		t.Errorf("the budget says %d s were used, not %s", *b.UsedSeconds, r.sim.Used())
	}
	if _, err := client.Find(ctx, []string{"absent"}); api.StatusOf(err) != http.StatusNotFound {
		t.Errorf("an unknown trigger gave %v", err)
	}
}

func TestTheClientSteersTheQueue(t *testing.T) {
	r := newRig(t)
	client, ctx := r.client(), t.Context()
	r.must(client.Pause(ctx))
	docs := r.trigger("docs")
	r.trigger("tenant-1")
	r.trigger("tenant-2")

	withdrawn, err := client.Withdraw(ctx, []string{docs.ID})
	r.must(err)
	cancellation, err := client.Cancel(ctx, []string{"*-1"})
	r.must(err)
	q, err := client.Queue(ctx)
	r.must(err)
	if withdrawn[0].State != api.Cancelled || cancellation.Cancelled != 1 || !q.Paused || len(q.Waiting) != 1 {
		t.Fatalf("got %+v, %+v and %+v", withdrawn, cancellation, q)
	}

	r.sim.SetDisabled("tenant-2", true)
	r.must(client.Resume(ctx))
	r.tick(3)
	r.sim.SetDisabled("tenant-2", false)
	retried, err := client.Retry(ctx, nil)
	r.must(err)
	r.tick(3)
	if runs := r.sim.Runs(); len(retried) != 1 || len(runs) != 1 || runs[0].Indexer != "tenant-2" {
		t.Errorf("retried %+v, and ran %+v", retried, runs)
	}
}

func TestCheckHonoursEachField(t *testing.T) {
	r := newRig(t)
	r.sim.Spend(22 * time.Hour)
	for _, c := range []struct {
		request api.CheckRequest
		want    budget.Reason
	}{
		{api.CheckRequest{}, budget.Low},
		{api.CheckRequest{Priority: budget.Urgent}, budget.OK},
		{api.CheckRequest{MinRemaining: "1h", Indexers: []string{"tenant-*"}}, budget.OK},
		{api.CheckRequest{MinRemaining: "1h", Indexers: []string{"tenant-*"}, Reset: true}, budget.Low}, // passes of unknown cost
		{api.CheckRequest{MinRemaining: "1h", Indexers: []string{"tenant-*"}, EstimateSeconds: 1900}, budget.Low},
		{api.CheckRequest{MinRemaining: "1h", ExtraRuns: 3, EstimateSeconds: 1900}, budget.Low},
		{api.CheckRequest{MinRemaining: "0", DailyCapSeconds: 3600}, budget.Low},
	} {
		decision, err := r.client().Check(t.Context(), c.request)
		if err != nil || decision.Reason != c.want {
			t.Errorf("%+v gave %s, %v; want %s", c.request, decision.Reason, err, c.want)
		}
	}
	if runs := r.sim.Requests()[searchsim.KindRun]; runs != 0 {
		t.Errorf("checks started %d runs", runs)
	}
}

func TestTriggersAsPeopleSendThem(t *testing.T) {
	for _, c := range [][3]string{
		{"/triggers", `{"indexers": ["docs", "tenant-1"], "priority": "urgent", "reset": true, "estimateSeconds": 90}`, "application/json"},
		{"//triggers/", `{"Indexers": "DOCS, tenant-1", "PRIORITY": " Urgent", "reset": "True", "estimate_seconds": "90"}`, "text/plain"},
		{"/Triggers", "\ufeff\r\n" + `{"indexers": ["docs\ntenant-1", "docs"], "priority": "urgent", "reset": true, "estimate-seconds": 9e1, "awaited": null}`, "application/x-www-form-urlencoded"},
	} {
		r := newRig(t)
		r.call("POST /queue/pause/", "\ufeff {} ").want(200)
		if got := r.call("POST "+c[0], c[1], "Content-Type: "+c[2]).want(202).indexers(); got != "docs tenant-1" {
			t.Errorf("%s triggered %q", c[1], got)
		}
		if item := r.queue().Waiting[0]; item.Priority != budget.Urgent || !item.Reset || item.EstimateSeconds != 90 {
			t.Errorf("%s was read as %+v", c[1], item)
		}
	}
}

func TestBadInputNamesTheFieldAndDoesNothing(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct{ path, body, field, says string }{
		{"/triggers", ``, "indexers", "at least one"},
		{"/triggers", `{"indexers": [" "]}`, "indexers", "at least one"},
		{"/triggers", `{"indexers": [1]}`, "indexers", "list of strings"},
		{"/triggers", `{"indexers": ["../docs"]}`, "indexers", "neither an indexer's name"},
		{"/triggers", `{"indexer": "docs"}`, "indexer", "awaited, endpoint, estimateSeconds, indexers, priority, reset"},
		{"/triggers", `{"indexers": "docs", "Indexers": "tenant-1"}`, "indexers", "twice"},
		{"/triggers", `{"indexers": "docs", "priority": "high"}`, "priority", "urgent, normal or bulk"},
		{"/triggers", `{"indexers": "docs", "priority": 1}`, "priority", "urgent, normal or bulk"},
		{"/triggers", `{"indexers": "docs", "reset": "yes"}`, "reset", "neither true nor false"},
		{"/triggers", `{"indexers": "docs", "estimateSeconds": -1}`, "estimateSeconds", "number of seconds"},
		{"/triggers", `{"indexers": "docs", "estimateSeconds": "NaN"}`, "estimateSeconds", "number of seconds"},
		{"/triggers", `{"indexers": "docs", "estimateSeconds": 1e30}`, "estimateSeconds", "number of seconds"},
		{"/triggers", `{"indexers": "docs", "indexers": "faq"}`, "indexers", "given twice"},
		{"/triggers", `{"indexers": "docs", "Indexers": "faq"}`, "indexers", "given twice"},
		{"/triggers/withdraw", `{"ids": "a", "ids": "b"}`, "ids", "given twice"},
		{"/triggers", `{"indexers": "docs"} {}`, "", "not JSON"},
		{"/triggers", `indexers=docs`, "", "not JSON"},
		{"/triggers", `["docs"]`, "", "JSON object"},
		{"/triggers/find", `{"ids": []}`, "ids", "from 1 to 5000"},
		{"/triggers/withdraw", `{"ids": "` + strings.Repeat("a,", 5001) + `"}`, "ids", "from 1 to 5000"},
		{"/check", `{"minRemaining": 10}`, "minRemaining", "no unit"},
		{"/check", `{"extraRuns": 1.5}`, "extraRuns", "number of runs"},
		{"/queue/pause", `{"indexers": ["docs"]}`, "indexers", "whole queue"},
		{"/queue/cancel", `{}`, "indexers", `["*"]`},
		{"/webhooks/indexers/tenant-*", ``, "name", "not one indexer's name"},
		{"/webhooks/blobs", `{"ref": "main"}`, "", "/webhooks/indexers/NAME"},
	} {
		problem := decode[api.Problem](r.call("POST "+c.path, c.body).want(400))
		if problem.Field != c.field || !strings.HasPrefix(problem.Detail, c.field) || !strings.Contains(problem.Detail, c.says) {
			t.Errorf("%s %.60s gave %+v", c.path, c.body, problem)
		}
	}
	if uses := r.store.uses.Load(); uses != 0 {
		t.Errorf("the store was used %d times", uses)
	}
}

func TestABodyOfUnknownLengthIsCutOffAtTheLimit(t *testing.T) {
	r := newRig(t)
	for line, limit := range map[string]int{"POST /triggers": server.MaxBody, "POST /webhooks/indexers/docs": server.MaxWebhookBody} {
		const start = `{"indexers": ["docs"]}`
		for extra, want := range map[int]int{0: 202, 1: 413} {
			req := request(line, "", bearer(token))
			req.Body, req.ContentLength = io.NopCloser(strings.NewReader(start+strings.Repeat(" ", limit-len(start)+extra))), -1
			r.serve(req).want(want)
		}
	}
}

func TestAnUnknownIndexerStoresNothing(t *testing.T) {
	r := newRig(t)
	r.call("POST /triggers", `{"indexers": ["tenant-1", "dcos"]}`).want(404, "did you mean docs", `"field":"indexers"`)
	r.call("POST /triggers", `{"indexers": ["tenant-1", "shop-*"]}`).want(404, "shop-*")
	if q := r.queue(); len(q.Waiting)+len(q.Running) != 0 {
		t.Errorf("the queue holds %+v", q)
	}
}

func TestWhileAzureIsDownNamesAreAcceptedAndGlobsAreNot(t *testing.T) {
	r := newRig(t)
	r.sim.Inject(searchsim.Fault{Status: http.StatusBadGateway, Times: searchsim.Forever})
	id := r.trigger("docs").ID
	r.call("POST /triggers", `{"indexers": ["tenant-*"]}`).want(503, "502")
	r.sim.ClearFaults()
	r.tick(4)
	r.call("GET /triggers/"+id+"/", "").want(200, `"succeeded"`)
}

func TestOtherPathsAndMethods(t *testing.T) {
	r := newRig(t)
	r.send("HEAD /healthz", "").want(200)
	for line, want := range map[string]string{"GET /triggers": "POST", "PUT /triggers/x": "GET, DELETE", "GET /webhooks/blobs": "POST, OPTIONS"} {
		if got := r.call(line, "").want(405).Header().Get("Allow"); got != want {
			t.Errorf("%s allows %q", line, got)
		}
	}
	if got := r.call("POST /trigger", "").want(404, "POST /triggers").Header().Get("Content-Type"); got != api.ProblemType {
		t.Errorf("a 404 is %s", got)
	}
}

func TestATriggerIsStoredBeforeItsIndexerIsFoundDeleted(t *testing.T) {
	for _, line := range []string{"POST /triggers", "POST /webhooks/indexers/docs"} {
		const body = `{"indexers": ["docs"]}`
		r := newRig(t)
		r.trigger("docs")
		r.tick(2)
		r.sim.DeleteIndexer("docs")
		id := r.call(line, body).want(202, `"failed"`, "deleted").triggers()[0].ID
		r.call("GET /triggers/"+id, "").want(200, `"failed"`, "deleted")
		r.call(line, body).want(404, "no indexer named")
		if failed := r.queue().Failed; len(failed) != 1 || failed[0].Triggers != 1 {
			t.Errorf("%s: the failures are %+v, want the first trigger alone", line, failed)
		}
		r.sim.AddIndexer(searchsim.Indexer{Name: "docs"})
		r.call(line, body).want(202, `"running"`)
	}
}
