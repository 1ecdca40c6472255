//go:build peers

package eventqueue_test

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"indexgate/internal/function/eventqueue"
	"indexgate/internal/testkit/azurite"
	"indexgate/internal/webhook"
)

// rig is a consumer of a new queue, whose triggers are stored unless they are for the container "broken".
type rig struct {
	eventqueue.Consumer
	emulator *azurite.Azurite
	log      strings.Builder

	mu      sync.Mutex
	stored  []string
	submits int
}

func (r *rig) submit(_ context.Context, deliveries []webhook.Delivery) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.submits++
	var paths []string
	for _, delivery := range deliveries {
		for _, blob := range delivery.Blobs {
			if blob.Container == "broken" {
				return errors.New("the record is damaged")
			}
			paths = append(paths, blob.Path)
		}
	}
	r.stored = append(r.stored, paths...)
	return nil
}

// poll sends the messages, takes them as one batch, and checks what was stored and how many are left.
func (r *rig) poll(t *testing.T, messages, wantStored []string, wantLeft int) {
	t.Helper()
	r.emulator.Send(t, r.Name, messages...)
	if received, err := r.Poll(t.Context()); err != nil || received != len(messages) {
		t.Fatalf("received %d of %d messages, with error %v", received, len(messages), err)
	}
	if diff := cmp.Diff(wantStored, slices.Sorted(slices.Values(r.stored))); diff != "" {
		t.Errorf("the stored blobs (-want +got):\n%s", diff)
	}
	if left := r.emulator.Count(t, r.Name); left != wantLeft {
		t.Errorf("%d messages are left, want %d; the log has:\n%s", left, wantLeft, &r.log)
	}
}

func TestOnAzurite(t *testing.T) {
	emulator := azurite.Start(t)
	for name, test := range map[string]func(*testing.T, *rig){
		"both schemas are read, in base64 or plain":   readsEveryForm,
		"an unreadable message is set aside":          setsAsideUnreadable,
		"a message stays until its trigger is stored": keepsUnstored,
		"a missing queue is an error that says so":    reportsMissingQueue,
	} {
		t.Run(name, func(t *testing.T) {
			r := &rig{emulator: emulator}
			r.Consumer = eventqueue.Consumer{
				Account: emulator.Queues, Name: strings.ToLower(rand.Text()), Submit: r.submit, Log: slog.New(slog.NewJSONHandler(&r.log, nil)),
			}
			test(t, r)
		})
	}
}

func readsEveryForm(t *testing.T, r *rig) {
	cloudEvent := func(path string) string {
		return `{"specversion": "1.0", "type": "Microsoft.Storage.BlobDeleted", "subject": "/blobServices/default/containers/docs/blobs/` + path + `"}`
	}
	r.poll(t, []string{
		azurite.BlobCreated("docs", "a"),
		base64.StdEncoding.EncodeToString([]byte(cloudEvent("b"))) + "\n",
		cloudEvent("c & <d>"),
		"[" + cloudEvent("e") + "," + cloudEvent("f") + "]",
		`{"eventType": "Microsoft.Storage.BlobTierChanged", "subject": "/blobServices/default/containers/docs/blobs/g"}`,
	}, []string{"a", "b", "c & <d>", "e", "f"}, 0)
	if r.submits != 1 {
		t.Errorf("one batch took %d submissions", r.submits)
	}
}

func setsAsideUnreadable(t *testing.T, r *rig) {
	unreadable := []string{"c2VjcmV0", "secret, and not JSON", `{"secret": 1}`}
	r.poll(t, append([]string{azurite.BlobCreated("docs", "a")}, unreadable...), []string{"a"}, 0)
	if diff := cmp.Diff(unreadable, slices.Sorted(slices.Values(r.emulator.Peek(t, r.Name+"-poison")))); diff != "" {
		t.Errorf("the poison queue (-want +got):\n%s", diff)
	}
	if log := r.log.String(); strings.Count(log, "was set aside") != len(unreadable) || strings.Contains(log, "secret") {
		t.Errorf("the log has:\n%s", log)
	}
}

func keepsUnstored(t *testing.T, r *rig) {
	r.poll(t, []string{azurite.BlobCreated("docs", "a"), azurite.BlobCreated("broken", "b"), azurite.BlobCreated("docs", "c")}, []string{"a", "c"}, 1)
	if !strings.Contains(r.log.String(), "the record is damaged") {
		t.Errorf("the log has:\n%s", &r.log)
	}
	r.poll(t, []string{azurite.BlobCreated("docs", "d")}, []string{"a", "c", "d"}, 1)
}

func reportsMissingQueue(t *testing.T, r *rig) {
	if _, err := r.Poll(t.Context()); err == nil || !strings.Contains(err.Error(), "QueueNotFound") {
		t.Errorf("got error %v", err)
	}
}
