package queue_test

import (
	"strings"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/run"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/searchsim"
	"indexgate/internal/webhook"
)

// The times and numbers here are those of "One trigger, from webhook to success" in docs/architecture.md.
func TestTheExampleInTheArchitecture(t *testing.T) {
	r := newRig(t, searchsim.Config{Quota: 24 * time.Hour, LookBack: searchsim.LookBack, StartDelay: 3 * time.Second})
	r.sim.AddDataSource(searchsim.DataSource{Name: "acme", Container: "uploads", Folder: "acme/"})
	r.sim.AddIndexer(searchsim.Indexer{Name: "acme", DataSource: "acme", Overhead: 12 * time.Second})
	r.clock.Advance(10*time.Hour + 58*time.Minute)
	r.sim.SeedHistory("acme", searchsim.Past{Ago: time.Hour, Duration: 20 * time.Second, Documents: 2})
	r.sim.Spend(9 * time.Hour)
	r.settle, r.alarms = run.DefaultSettle, &clocktest.Alarms{Clock: r.clock}
	r.restart()
	r.blobs(webhook.Blob{Container: "elsewhere", Path: "a.pdf"}) // reads the routes
	r.ticks(2)
	before := r.sim.Requests().Total()
	at := func(clock string) time.Time {
		moment, err := time.Parse(time.DateTime, "2027-03-02 "+clock)
		r.must(err)
		return moment
	}
	upload := func(clock string) api.Trigger {
		r.pass(at(clock).Sub(r.clock.Now()))
		r.sim.AddChange("acme", 4*time.Second, 1)
		return r.blobs(webhook.Blob{Container: "uploads", Path: "acme/a.pdf"})[0]
	}
	tick := func(clock string) {
		r.every = at(clock).Sub(r.clock.Now())
		r.ticks(1)
	}
	expectRequests := func(want int) {
		t.Helper()
		if got := r.sim.Requests().Total() - before; got != want {
			t.Errorf("by %s there were %d requests, want %d", r.clock.Now().Format(time.TimeOnly), got, want)
		}
	}

	first, second := upload("10:00:05"), upload("10:00:15")
	if !strings.HasSuffix(first.ID, ".9") || !first.ExpectedAt.Equal(at("10:00:35")) || !second.ExpectedAt.Equal(at("10:00:45")) {
		t.Errorf("the triggers are %+v and %+v", first, second)
	}
	expectRequests(0)

	r.pass(30 * time.Second)
	if got := r.expect(first.ID, api.Running, ""); got.EstimateSeconds != 20 || r.sim.Remaining() != 15*time.Hour {
		t.Errorf("the trigger is %+v, with %s left", got, r.sim.Remaining())
	}
	expectRequests(2)

	tick("10:01:00")
	r.expect(first.ID, api.Running, "")
	tick("10:02:00")
	r.expect(first.ID, api.Succeeded, "")
	r.expect(second.ID, api.Succeeded, "")
	expectRequests(6)
	runs := r.sim.RunsOf("acme")
	if len(runs) != 1 || !runs[0].Began.Equal(at("10:00:48")) || !runs[0].Ended.Equal(at("10:01:08")) || r.storedBytes("acme") > 1100 {
		t.Errorf("the runs were %+v, and the record has %d bytes", runs, r.storedBytes("acme"))
	}
}
