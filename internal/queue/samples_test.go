package queue_test

import (
	"bytes"
	"testing"

	"indexgate/internal/api"
	"indexgate/internal/testkit/samples"
	"indexgate/internal/testkit/searchsim"
	"indexgate/internal/webhook"
)

// deliverTo submits a body from Event Grid, and returns its trigger, which must be the only one and the indexer's.
func (r *rig) deliverTo(indexer string, body []byte) api.Trigger {
	r.Helper()
	delivery, err := webhook.Parse(body)
	r.must(err)
	triggers := r.blobs(delivery.Blobs...)
	if len(triggers) != 1 || triggers[0].Indexer != indexer {
		r.Fatalf("the event made %+v, want one trigger of %s", triggers, indexer)
	}
	return triggers[0]
}

func TestACopyWaitsOnlyWhileItsBlobIsEmpty(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		begun := set.Read(t, "reports/event-copy-begun.json")
		r := newRig(t, searchsim.Config{})
		r.addTenant("docs", "files", "")
		waiting := r.deliverTo("docs", begun)
		if waiting.Hold != api.HoldUpload {
			t.Errorf("a copy that has only begun waits for %q", waiting.Hold)
		}
		r.expectRuns("docs", 0, 0)
		r.ticks(4)
		r.expect(waiting.ID, api.Succeeded, "")

		complete := bytes.Replace(begun, []byte(`"contentLength": 0`), []byte(`"contentLength": 900`), 1)
		if hold := r.deliverTo("docs", complete).Hold; hold == api.HoldUpload {
			t.Errorf("a copy with a length waits for %q", hold)
		}
	})
}

func TestAnEventWithADamagedSubjectReachesItsFolder(t *testing.T) {
	samples.Each(t, func(t *testing.T, set samples.Set) {
		created := set.Read(t, "reports/event-damaged-subject.json")
		renamed := bytes.Replace(bytes.Replace(created, []byte("BlobCreated"), []byte("BlobRenamed"), 1), []byte(`"url"`), []byte(`"destinationUrl"`), 1)
		for _, body := range [][]byte{created, renamed} {
			r := newRig(t, searchsim.Config{})
			r.addTenant("emoji", "files", samples.Pick(set, "boats🚤/", "gems💎/"))
			r.addTenant("plain", "files", samples.Pick(set, "boats/", "gems/"))
			r.deliverTo("emoji", body)
			r.ticks(2)
			r.expectRuns("emoji", 1, 0)
			if unrouted := r.overview().Unrouted; len(unrouted) != 0 {
				t.Errorf("unrouted: %+v", unrouted)
			}
		}
	})
}
