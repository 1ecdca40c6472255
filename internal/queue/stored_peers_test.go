//go:build peers

package queue_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/queue"
	"indexgate/internal/store"
	"indexgate/internal/store/bolt"
	"indexgate/internal/testkit/peers"
	"indexgate/internal/testkit/searchsim"
	"indexgate/internal/webhook"
)

var freeze = flag.String("freeze", "", "the folder in which TestAQueueOfTodayOpensWhole keeps what it stored, for a new format")

// dump is a table as DynamoDB's Scan gives it, and the arguments of the calls that write and read it.
type dump struct {
	TableName string            `json:",omitempty"`
	Item      json.RawMessage   `json:",omitempty"`
	Items     []json.RawMessage `json:",omitempty"`
}

// callDynamo goes around the SDK and the store, so that the dump is the table's own form.
func callDynamo(t *testing.T, dynamo *peers.Dynamo, operation string, input dump) (output dump) {
	body, err := json.Marshal(input)
	req, reqErr := http.NewRequestWithContext(t.Context(), http.MethodPost, dynamo.URL, bytes.NewReader(body))
	if err := errors.Join(err, reqErr); err != nil {
		t.Fatal(err)
	}
	req.Header = http.Header{
		"Content-Type": {"application/x-amz-json-1.0"}, "X-Amz-Target": {"DynamoDB_20120810." + operation},
		"Authorization": {"AWS4-HMAC-SHA256 Credential=testing, SignedHeaders=host, Signature=0"}, "X-Amz-Date": {"20270101T000000Z"},
	}
	reply, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	if body, err = io.ReadAll(reply.Body); err != nil || reply.StatusCode != http.StatusOK || json.Unmarshal(body, &output) != nil {
		t.Fatalf("%s: %d %s (%v)", operation, reply.StatusCode, body, err)
	}
	return output
}

func restoreDump(t *testing.T, folder string) store.Store {
	var table dump
	data, err := os.ReadFile(filepath.Join(folder, "table.json"))
	if err := errors.Join(err, json.Unmarshal(data, &table)); err != nil {
		t.Fatal(err)
	}
	dynamo := peers.StartDynamo(t)
	name := dynamo.NewTable(t)
	for _, item := range table.Items {
		callDynamo(t, dynamo, "PutItem", dump{TableName: name, Item: item})
	}
	return dynamo.Store(name)
}

func TestReleasedTableDumpsOpenWhole(t *testing.T) { eachReleasedFormat(t, restoreDump) }

func TestAQueueOfTodayOpensWhole(t *testing.T) {
	folder := *freeze
	if folder == "" {
		folder = t.TempDir()
	}
	r, expected := eventfulQueue(t)
	dynamo := peers.StartDynamo(t)
	name := dynamo.NewTable(t)
	file, err := bolt.Open(filepath.Join(folder, "queue.db"))
	r.must(err)
	r.must(r.store.List(t.Context(), "", func(item store.Item) error {
		item.Version = ""
		_, fileErr := file.Put(t.Context(), item)
		_, tableErr := dynamo.Store(name).Put(t.Context(), item)
		return errors.Join(fileErr, tableErr)
	}))
	table, tableErr := json.MarshalIndent(callDynamo(t, dynamo, "Scan", dump{TableName: name}), "", " ")
	states, statesErr := json.MarshalIndent(expected, "", " ")
	r.must(errors.Join(file.Close(), tableErr, statesErr,
		os.WriteFile(filepath.Join(folder, "table.json"), table, 0o600), os.WriteFile(filepath.Join(folder, "expected.json"), states, 0o600)))
	opensWhole(t, folder, restoreDump(t, folder))
}

// eventfulQueue has been through a lockout, and holds triggers in every state.
func eventfulQueue(t *testing.T) (*rig, frozen) {
	f := frozen{Indexers: []string{"partial", "failed", "running", "waiting", "reset", "others", "timed"}, Weight: 4}
	r := newRig(t, searchsim.Config{}, f.Indexers...)
	r.apply("{indexers: timed, every: 50m, weight: 4}")
	r.sim.Script("partial", searchsim.Outcome{Documents: 9, Errors: []searchsim.ItemError{{Key: "a.pdf", Message: "It could not be parsed."}}})
	r.sim.Script("failed", searchsim.Outcome{Status: "persistentFailure", Message: "The index is gone."})
	f.ResetID = r.submit("reset", queue.Request{Reset: true, Key: resetKey})
	ids := []string{r.trigger("partial"), r.trigger("failed"), f.ResetID}
	r.blobs(webhook.Blob{Container: "stray", Path: "in/a.pdf"})
	r.ticks(30)
	r.sim.Spend(24 * time.Hour)
	r.sim.StartRun("others")
	r.ticks(45)
	r.sim.AddChange("running", time.Hour, 900)
	ids = append(ids, r.submit("running", queue.Request{Priority: new(budget.Urgent), Key: "a key"}))
	r.ticks(2)
	r.pause(true)
	cancelled := r.trigger("waiting")
	ids = append(ids, cancelled, r.trigger("running"), r.blobs(webhook.Blob{Container: "waiting", Path: "a.pdf", Unfinished: true})[0].ID,
		r.submit("waiting", queue.Request{Reset: true, Priority: new(budget.Bulk), Awaited: true, Estimate: time.Minute, Settle: time.Minute}))
	r.cancel(cancelled)
	var err error
	f.At = r.clock.Now()
	f.Triggers, err = r.Find(t.Context(), ids)
	r.must(err)
	return r, f
}
