package queue_test

import (
	"slices"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/testkit/searchsim"
	"indexgate/internal/webhook"
)

func (r *rig) addTenant(name, container, folder string) {
	r.sim.AddDataSource(searchsim.DataSource{Name: name, Container: container, Folder: folder})
	r.sim.AddIndexer(searchsim.Indexer{Name: name, DataSource: name, Overhead: 5 * time.Second})
}

func (r *rig) blobs(blobs ...webhook.Blob) []api.Trigger {
	r.Helper()
	triggers, err := r.SubmitBlobs(r.Context(), blobs)
	r.must(err)
	return triggers
}

func TestBlobsAreRoutedByContainerAndFolder(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	r.addTenant("all", "shared", "")
	r.addTenant("acme", "shared", "tenants/acme/")
	r.addTenant("beta", "shared", "tenants/beta")
	r.addTenant("own", "own", "")
	for blob, want := range map[webhook.Blob][]string{
		{Container: "shared", Path: "tenants/acme/a.pdf"}:       {"acme", "all"},
		{Container: "shared", Path: "tenants/beta-2/a.pdf"}:     {"all", "beta"},
		{Container: "shared", Path: "tenants", Directory: true}: {"acme", "all", "beta"},
		{Container: "own", Path: "tenants/acme/a.pdf"}:          {"own"},
		{Container: "owner", Path: "a.pdf"}:                     nil,
	} {
		var got []string
		for _, trigger := range r.blobs(blob, blob) {
			got = append(got, trigger.Indexer)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%+v triggered %v, want %v", blob, got, want)
		}
	}
	if n := r.sim.Requests()[searchsim.KindListDataSources]; n != 1 {
		t.Errorf("the data sources were listed %d times", n)
	}
}

func TestATenantCreatedAfterTheRoutesWereReadIsTriggered(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	r.addTenant("all", "shared", "")
	r.blobs(webhook.Blob{Container: "shared", Path: "a.pdf"})

	r.addTenant("new", "fresh", "")
	r.blobs(webhook.Blob{Container: "fresh", Path: "in/a.pdf"}, webhook.Blob{Container: "stray", Path: "in/a.pdf"})
	r.restart()
	r.ticks(2)
	r.expectRuns("new", 1, 0)
	if got := r.overview().Unrouted; len(got) != 1 || got[0].Container != "stray" || got[0].Folder != "in/" {
		t.Errorf("unrouted: %+v", got)
	}

	// This one's only blob matches an older route too, so that nothing looks amiss.
	r.addTenant("hidden", "shared", "hidden/")
	r.blobs(webhook.Blob{Container: "shared", Path: "hidden/a.pdf"})
	r.ticks(200)
	r.expectRuns("hidden", 1, 0)
	if n := r.sim.Requests()[searchsim.KindListDataSources]; n != 3 {
		t.Errorf("the data sources were listed %d times, want 3", n)
	}
}

func TestWithNoRoutesAndNoServiceTheSenderMustTryAgain(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	r.sim.Inject(searchsim.Fault{Status: 503, Times: searchsim.Forever})
	if _, err := r.SubmitBlobs(t.Context(), []webhook.Blob{{Container: "docs", Path: "a"}}); err == nil {
		t.Fatal("the event was accepted")
	}
	r.sim.ClearFaults()
	r.ticks(1)
	r.sim.Inject(searchsim.Fault{Status: 503, Times: searchsim.Forever})
	if got := r.blobs(webhook.Blob{Container: "docs", Path: "a"}); len(got) != 1 {
		t.Errorf("with stored routes the event made %+v", got)
	}
}

func TestAnUnfinishedFileRunsAMinuteLaterAndDelaysNothing(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	unfinished := webhook.Blob{Container: "docs", Path: "a", Unfinished: true}
	first := r.blobs(unfinished)[0].ID
	r.expect(r.trigger("docs"), api.Running, "")
	r.expect(first, api.Waiting, "being written")
	for range 4 { // a steady stream must not put off the first
		r.clock.Advance(20 * time.Second)
		r.blobs(unfinished)
	}
	_, err := r.Tick(t.Context())
	r.must(err)
	r.expect(first, api.Running, "")
	last := r.blobs(unfinished)[0].ID
	came := r.clock.Now()
	r.ticks(4)
	if began := r.expect(last, api.Succeeded, "").Run.StartedAt; began.Sub(came) < time.Minute {
		t.Errorf("the run began %v after the last file was created", began.Sub(came))
	}
}

func TestAFolderWithALeadingSlashIsRouted(t *testing.T) {
	r := newRig(t, searchsim.Config{})
	r.addTenant("root", "files", "/")
	r.addTenant("acme", "files", "/acme/")
	if got := r.blobs(webhook.Blob{Container: "files", Path: "acme/a.pdf"}); len(got) != 2 {
		t.Errorf("the event made %+v", got)
	}
}

func TestAnIndexerThatIsEnabledLaterIsTriggered(t *testing.T) {
	for _, c := range []struct{ after, within int }{{10, 7}, {3000, 62}} {
		r := newRig(t, searchsim.Config{NoQuota: true})
		r.addTenant("all", "files", "")
		r.addTenant("off", "files", "off/")
		r.sim.SetDisabled("off", true)
		r.blobs(webhook.Blob{Container: "files", Path: "off/a.pdf"})
		r.ticks(c.after)
		r.sim.SetDisabled("off", false)
		r.ticks(c.within)
		r.expectRuns("off", 1, 0)
		lists := r.sim.Requests()[searchsim.KindListDataSources]
		if r.ticks(200); r.sim.Requests()[searchsim.KindListDataSources] != lists {
			t.Error("the routes are still being read")
		}
	}
}
