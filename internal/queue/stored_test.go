package queue_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"indexgate/internal/api"
	"indexgate/internal/queue"
	"indexgate/internal/state"
	"indexgate/internal/store"
	"indexgate/internal/store/bolt"
	"indexgate/internal/testkit/searchsim"
	"indexgate/internal/webhook"
)

// releasedFormats holds a folder for each. Its files never change once they are released.
const releasedFormats = "testdata/format-*"

// frozen is what a stored queue must still say and do.
type frozen struct {
	At       time.Time     `json:"at"`
	Indexers []string      `json:"indexers"`
	Triggers []api.Trigger `json:"triggers"`
	// ResetID is the trigger of the indexer "reset" that resetKey made.
	ResetID string `json:"resetID"`
	// Weight is what the rules give the indexer "timed", which also has a timer. Format 1 has no rules.
	Weight float64 `json:"weight"`
}

const resetKey = "deploy-1"

func eachReleasedFormat(t *testing.T, open func(t *testing.T, folder string) store.Store) {
	folders, _ := filepath.Glob(releasedFormats)
	if len(folders) == 0 {
		t.Fatal("there is no stored data to open")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) { opensWhole(t, folder, open(t, folder)) })
	}
}

func TestReleasedDataFilesOpenWhole(t *testing.T) {
	eachReleasedFormat(t, func(t *testing.T, folder string) store.Store {
		scratch := t.TempDir()
		if err := os.CopyFS(scratch, os.DirFS(folder)); err != nil {
			t.Fatal(err)
		}
		file, err := bolt.Open(filepath.Join(scratch, "queue.db"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = file.Close() })
		return file
	})
}

func opensWhole(t *testing.T, folder string, stored store.Store) {
	var want frozen
	data, err := os.ReadFile(filepath.Join(folder, "expected.json"))
	if err := errors.Join(err, json.Unmarshal(data, &want)); err != nil {
		t.Fatal(err)
	}
	r := newRig(t, searchsim.Config{}, want.Indexers...)
	r.clock.Advance(want.At.Sub(r.clock.Now()))
	r.store = stored
	r.restart()

	r.expectNothingDropped(stored)
	var open []string
	for _, trigger := range want.Triggers {
		if got := r.expect(trigger.ID, trigger.State, ""); !trigger.State.Final() {
			open = append(open, trigger.ID)
		} else if diff := cmp.Diff(trigger.Run, got.Run); diff != "" {
			t.Errorf("the run of %s has changed:\n%s", trigger.ID, diff)
		}
	}
	if q := r.overview(); !q.Paused || len(q.Failed) != 1 || len(q.Unrouted) != 1 {
		t.Errorf("the queue is %+v", q)
	}
	if id := r.submit("reset", queue.Request{Reset: true, Key: resetKey}); id != want.ResetID {
		t.Errorf("the key made %s, want %s", id, want.ResetID)
	}
	if routed := r.blobs(webhook.Blob{Container: "waiting", Path: "a.pdf"}); len(routed) != 1 || r.sim.Requests()[searchsim.KindListDataSources] > 0 {
		t.Errorf("the stored routes gave %+v, with the requests %v", routed, r.sim.Requests())
	}
	r.pause(false)
	r.ticks(120)
	for _, id := range open {
		r.expect(id, api.Succeeded, "")
	}
	if want.Weight > 0 {
		if x := r.indexer("timed"); !strings.Contains(string(x.Rules), fmt.Sprint(`"weight":`, want.Weight)) || len(r.sim.RunsOf("timed")) < 2 {
			t.Errorf("after %d runs, the indexer with a timer is %+v", len(r.sim.RunsOf("timed")), x)
		}
	}
}

func TestANewerFormatIsRefusedAndLeftUntouched(t *testing.T) {
	newer := []byte(`{"format":3,"lanes":"of another shape","tick":"too"}`)
	r := newRig(t, searchsim.Config{}, "newer", "docs")
	r.overwrite("indexer/newer", newer)
	_, err := r.Submit(t.Context(), queue.Request{Patterns: []string{"newer"}})
	if !errors.Is(err, store.ErrNewerFormat) || !strings.Contains(err.Error(), `"indexer/newer" has format 3`) {
		t.Errorf("a trigger gives %v", err)
	}
	id := r.trigger("docs")
	r.ticks(1)
	r.expect(id, api.Succeeded, "")

	r.overwrite("service", newer)
	_, tickErr := r.Tick(t.Context())
	for _, err := range []error{tickErr, r.Open(t.Context(), true), r.SetPaused(t.Context(), true)} {
		if !errors.Is(err, store.ErrNewerFormat) {
			t.Errorf("with a newer service record, got %v", err)
		}
	}
	for _, key := range []string{"indexer/newer", "service"} {
		if item, err := r.store.Get(t.Context(), key); err != nil || !bytes.Equal(item.Data, newer) {
			t.Errorf("%s is now %s (%v)", key, item.Data, err)
		}
	}
}

// renamed holds the stored fields that a migration moves or replaces. What they held is tested by behaviour.
var renamed = map[string]bool{"service.totals": true, "format": true, "fleetMedian": true, "doubt": true, "wider": true, "memory": true, "profile": true, "progress": true,
	"awaited": true, "estimated": true, "estimate": true}

// expectNothingDropped opens the service's and the indexers' records, and checks that each stored value is still in them.
func (r *rig) expectNothingDropped(stored store.Store) {
	backend := store.Backend{Store: stored}
	records, unreadable, err := store.NewCollection[state.Record](backend, "indexer/").List(r.Context())
	service, serviceErr := store.NewCollection[state.Service](backend, "service").Get(r.Context(), "")
	if r.must(errors.Join(err, serviceErr)); len(unreadable) > 0 {
		r.Fatal(unreadable)
	}
	check := func(key string, opened []byte, err error) {
		item, getErr := stored.Get(r.Context(), key)
		var before, after map[string]json.RawMessage
		r.must(errors.Join(err, getErr, json.Unmarshal(item.Data, &before), json.Unmarshal(opened, &after)))
		if before["triggers"] == nil && after["triggers"] != nil { // format 1 had the triggers' fields at the top
			r.must(json.Unmarshal(after["triggers"], &after))
		}
		for field, value := range before {
			r.expectKept(key, field, value, after[field])
		}
	}
	opened, err := json.Marshal(service)
	check("service", opened, err)
	for _, record := range records {
		opened, err := json.Marshal(record)
		check("indexer/"+record.Indexer, opened, err)
	}
}

func (r *rig) expectKept(path, field string, before, after json.RawMessage) {
	var objects [2]map[string]json.RawMessage
	var lists [2][]json.RawMessage
	switch {
	case renamed[field] || renamed[path+"."+field] || bytes.Equal(before, after):
	case json.Unmarshal(before, &objects[0]) == nil && json.Unmarshal(after, &objects[1]) == nil:
		for name, value := range objects[0] {
			r.expectKept(path+"."+field, name, value, objects[1][name])
		}
	case json.Unmarshal(before, &lists[0]) == nil && json.Unmarshal(after, &lists[1]) == nil && len(lists[0]) == len(lists[1]):
		for i := range lists[0] {
			r.expectKept(path+"."+field, strconv.Itoa(i), lists[0][i], lists[1][i])
		}
	default:
		r.Errorf("%s.%s was %s, and is opened as %s", path, field, before, after)
	}
}
