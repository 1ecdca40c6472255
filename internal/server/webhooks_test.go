package server_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/testkit/samples"
	"indexgate/internal/testkit/searchsim"
)

var webhookPaths = []string{"/webhooks/blobs", "/webhooks/indexers/docs"}

func (r *rig) deliver(events ...string) response {
	r.Helper()
	return r.send("POST /webhooks/blobs", "["+strings.Join(events, ",")+"]", bearer(webhookToken))
}

func TestHandshakesNeedNoTokenAndStoreNothing(t *testing.T) {
	r := newRig(t)
	const sender = "WebHook-Request-Origin: eventgrid.azure.net"
	for _, path := range webhookPaths {
		for _, credential := range []string{"Accept: */*", bearer(webhookToken)} {
			r.send("POST "+path, handshake, credential).want(200, `{"validationResponse":"abc"}`)
			header := r.send("OPTIONS "+path, "", sender, credential).want(200).Header()
			if header.Get("WebHook-Allowed-Origin") != "eventgrid.azure.net" || header.Get("WebHook-Allowed-Rate") != "*" {
				t.Errorf("%s answered with %v", path, header)
			}
		}
		r.send("POST "+path+"?token=wrong", handshake).want(401)
		r.send("OPTIONS "+path+"?token=wrong", "", sender).want(401)
		smuggled := strings.TrimSuffix(handshake, "]") + "," + blobEvent("BlobCreated", "docs", "a", "") + "]"
		r.send("POST "+path, smuggled, "Aeg-Event-Type: SubscriptionValidation").want(401)
	}
	if uses, requests := r.store.uses.Load(), r.sim.Requests().Total(); uses+int64(requests) != 0 {
		t.Errorf("the store was used %d times, and the service %d", uses, requests)
	}
}

func TestAnyBodyTriggersTheNamedIndexer(t *testing.T) {
	r := newRig(t)
	for _, body := range []string{"", "payload=%7B%7D", "\x00\xff", `{"indexers": ["tenant-1"], "reset": true}`} {
		if got := r.send("POST /webhooks/indexers/Docs/", body, bearer(webhookToken)).want(202).indexers(); got != "docs" {
			t.Errorf("%q triggered %q", body, got)
		}
	}
	r.tick(5)
	if len(r.sim.RunsOf("docs")) == 0 || len(r.sim.Resets("docs")) != 0 {
		t.Errorf("ran %+v, with resets at %v", r.sim.Runs(), r.sim.Resets("docs"))
	}
}

func TestGitHubsPushIsATrigger(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		push := string(set.Read(t, "webhooks/github-push-new-branch-file-added.json"))
		newRig(t).send("POST /webhooks/indexers/docs?token="+webhookToken, push, "X-GitHub-Event: push").want(202, `"indexer":"docs"`)
	})
}

func TestASendersKeyMakesARepeatCountOnce(t *testing.T) {
	r := newRig(t)
	id := func(key string) string {
		return r.call("POST /webhooks/indexers/docs", "", "Idempotency-Key: "+key).want(202).triggers()[0].ID
	}
	if first, quoted, other := id("k1"), id(`"k1"`), id("k2"); first != quoted || first == other {
		t.Errorf("got %s, %s and %s", first, quoted, other)
	}
}

func TestBlobsReachTheIndexersThatCoverThem(t *testing.T) {
	r := newRig(t)
	for _, name := range []string{"a", "b"} {
		r.sim.AddDataSource(searchsim.DataSource{Name: name, Container: "shared", Folder: "tenants/" + name + "/"})
		r.sim.AddIndexer(searchsim.Indexer{Name: name, DataSource: name})
	}
	created := blobEvent("BlobCreated", "shared", "tenants/a/x.pdf", "")
	for _, c := range []struct {
		want   string
		events []string
	}{
		{"a docs", []string{created, created, `{"eventType": "Other"}`, blobEvent("BlobDeleted", "docs", "x", "")}},
		{"b a", []string{blobEvent("BlobRenamed", "shared", "tenants/b/x", `"sourceUrl": "https://acme.example/shared/tenants/a/x"`)}},
		{"a b", []string{blobEvent("DirectoryDeleted", "shared", "tenants", "")}},
		{"", []string{blobEvent("BlobTierChanged", "docs", "x", "")}},
		{"", []string{blobEvent("BlobCreated", "shared", "tenants/c/x", "")}},
	} {
		if got := r.deliver(c.events...).want(202).indexers(); got != c.want {
			t.Errorf("%s triggered %q, want %q", c.events, got, c.want)
		}
	}
	if unrouted := r.queue().Unrouted; len(unrouted) != 1 || unrouted[0].Folder != "tenants/c/" {
		t.Errorf("unrouted: %+v", unrouted)
	}
	if hold := r.deliver(blobEvent("BlobCreated", "tenant-1", "x", `"api": "CreateFile"`)).triggers()[0].Hold; hold != api.HoldUpload {
		t.Errorf("a file that is being written waits for %q", hold)
	}
}

func TestSendersLearnNothingOfTheFleetOrTheStore(t *testing.T) {
	r := newRig(t)
	r.send("POST /webhooks/indexers/tenant-3", "", bearer(webhookToken)).want(404, "tenant-3").lacks("tenant-1")
	r.store.down.Store(true)
	for _, path := range webhookPaths {
		r.send("POST "+path, blobEvent("BlobCreated", "docs", "x", ""), bearer(webhookToken)).want(503).lacks("arn:")
	}
	if !strings.Contains(r.log.String(), errStoreDown.Error()) {
		t.Errorf("the log lacks the cause: %s", &r.log)
	}
}

func TestBlobsAreRefusedForNowWhileNoRoutesCanBeRead(t *testing.T) {
	r := newRig(t)
	event := blobEvent("BlobCreated", "docs", "x", "")
	r.sim.Inject(searchsim.Fault{Status: http.StatusForbidden, Times: searchsim.Forever})
	r.deliver(event).want(503)
	r.sim.ClearFaults()
	r.clock.Advance(time.Minute)
	r.deliver(event).want(202, `"indexer":"docs"`)
}

// No body may crash a route, get a reply that is not described, or be stored without a token.
func FuzzBodies(f *testing.F) {
	for _, body := range []string{
		"", handshake, blobEvent("DirectoryRenamed", "docs", "a", `"sourceUrl": "x://y/docs/%"`),
		`{"indexers": "tenant-[12]", "estimateSeconds": "1e-9", "reset": true}`, `{"ids": ["docs..1"]}`,
	} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		r := newRig(t)
		for _, path := range webhookPaths {
			if r.send("POST "+path, body); r.store.uses.Load() != 0 {
				t.Errorf("%s used the store for a stranger", path)
			}
		}
		for _, path := range append([]string{"/triggers", "/triggers/find", "/check", "/queue/cancel"}, webhookPaths...) {
			if reply := r.call("POST "+path, body); reply.Code >= 500 {
				t.Errorf("%s gave %s", path, reply.Body)
			}
		}
	})
}
