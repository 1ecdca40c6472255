package server_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"indexgate/internal/health"
	"indexgate/internal/testkit/searchsim"
)

func TestEverySignalShowsAnOutageAndItsEnd(t *testing.T) {
	for state, fault := range map[health.State]searchsim.Fault{
		health.ServiceUnreachable: {Status: http.StatusServiceUnavailable, Times: searchsim.Forever},
		health.RunsRefused:        {Kind: searchsim.KindRun, Status: http.StatusForbidden, Times: searchsim.Forever},
	} {
		t.Run(string(state), func(t *testing.T) {
			r := newRig(t)
			r.tick(1)
			r.sim.Inject(fault)
			r.trigger("docs")
			r.tick(3)
			r.send("GET /readyz", "").want(200)
			for range 45 {
				r.tick(1)
				if q := r.queue(); q.Health.State != state || q.Health.CanWork || len(q.Waiting) != 1 || len(q.Running) != 0 {
					t.Fatalf("at %s the health is %+v, and the queue %+v", r.clock.Now(), q.Health, q)
				}
			}
			r.call("GET /", "").want(200, r.queue().Health.Headline, "since 09:0", `headline critical`)
			r.call("GET /?indexer=docs", "").want(200, r.queue().Health.Headline)
			r.call("GET /metrics", "").want(200, "indexgate_health_severity 2\n", "indexgate_queue_depth 1\n")
			r.send("GET /readyz", "").want(503).lacks("403", "503")
			r.send("GET /healthz", "").want(200)
			if working := strings.Count(r.log.String(), `"msg":"tick","Ticks":1`); working > 3 {
				t.Errorf("%d ticks say that they did their work", working)
			}

			r.sim.ClearFaults()
			r.tick(6)
			r.call("GET /queue", "").want(200, `"state":"ok"`, `"canWork":true`)
			r.call("GET /metrics", "").want(200, "indexgate_health_severity 0\n")
			r.send("GET /readyz", "").want(200)
		})
	}
}

func TestReadinessFollowsTheStoreAndTheTicks(t *testing.T) {
	r := newRig(t)
	probe := func(want int) {
		t.Helper()
		r.clock.Advance(2 * time.Second)
		r.send("GET /readyz", "").want(want).lacks("arn:queue")
	}
	r.tick(1)
	r.store.down.Store(true)
	probe(503)
	r.call("GET /", "").want(503, "cannot read its store")
	r.store.down.Store(false)
	probe(200)

	r.store.full.Store(true)
	if _, err := r.Tick(t.Context()); err == nil {
		t.Fatal("a tick could write")
	}
	probe(503)
	r.store.full.Store(false)
	r.tick(1)
	probe(200)

	r.clock.Advance(11 * time.Minute)
	probe(503)
	before := r.store.uses.Load()
	for range 100 {
		r.send("GET /readyz", "").want(503)
	}
	if uses := r.store.uses.Load() - before; uses != 0 {
		t.Errorf("probes in the same moment used the store %d times", uses)
	}
}

func TestMetricsComeFromTheStoreAlone(t *testing.T) {
	r := newRig(t)
	r.sim.Spend(4 * time.Hour)
	r.sim.SetDisabled("tenant-1", true)
	r.trigger("tenant-1")
	r.tick(3)
	r.restart(nil)
	before := r.sim.Requests().Total()
	r.send("GET /metrics", "", bearer(readToken)).want(200,
		"\nindexgate_budget_remaining_seconds 72000\n", "\nindexgate_ticks_total 3\n",
		"# TYPE indexgate_triggers_failed_total counter\nindexgate_triggers_failed_total 1\n",
	).lacks("{")
	if r.sim.Requests().Total() != before {
		t.Error("a scrape made a request to the service")
	}
	for _, line := range []string{`"level":"ERROR","msg":"triggers failed","indexer":"tenant-1"`, `"TriggersFailed":1`} {
		if n := strings.Count(r.log.String(), line); n != 1 {
			t.Errorf("the log has %s %d times", line, n)
		}
	}
}

func TestThrottlingIsPassedOnAsRetryAfter(t *testing.T) {
	r := newRig(t)
	r.sim.Inject(searchsim.Fault{Status: http.StatusTooManyRequests, RetryAfter: "90", Times: searchsim.Forever})
	if wait := r.call("GET /budget", "").want(503).Header().Get("Retry-After"); wait != "90" {
		t.Errorf("Retry-After is %q", wait)
	}
	r.deliver(blobEvent("BlobCreated", "docs", "a.pdf", "")).want(503)
}

func TestADamagedRecordIsNamedAndCanBeCleared(t *testing.T) {
	r := newRig(t)
	r.trigger("docs")
	r.tick(1)
	r.damage("indexer/docs")
	r.call("GET /queue", "").want(200, `"state":"records-damaged"`)
	r.call("GET /", "").want(200, "cannot run: docs", "Clear the record")
	r.call("POST /controls", "action=cancel&indexers=docs").want(303)
	r.call("GET /queue", "").want(200, `"state":"ok"`)
}
