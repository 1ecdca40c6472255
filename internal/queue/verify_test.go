package queue_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"indexgate/internal/api"
	"indexgate/internal/names"
	"indexgate/internal/queue"
	"indexgate/internal/testkit/searchsim"
)

// refused checks that the request names an unknown indexer, and returns the names suggested for it.
func (r *rig) refused(patterns ...string) []string {
	r.Helper()
	_, err := r.try(queue.Request{Patterns: patterns})
	missing, ok := errors.AsType[*names.NotFoundError](err)
	if !ok {
		r.Fatalf("%v gave %v, want an unknown indexer", patterns, err)
	}
	return missing.Near
}

func (r *rig) expectLists(want int) {
	r.Helper()
	if got := r.sim.Requests(); got[searchsim.KindListIndexers] != want {
		r.Errorf("the requests were %v, want %d lists", got, want)
	}
}

func TestAWrongNameThatKeepsComingCostsOneRequestAndAListEveryFiveMinutes(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "tenant-a", "Tenant-B")
	r.pause(true)
	r.refused("tenant-c")
	before := r.sim.Requests().Total()
	for i := range 20 {
		if near := r.refused(fmt.Sprint("tenant-", i)); !slices.Contains(near, "tenant-a") {
			t.Errorf("the names suggested are %v", near)
		}
		for sent, want := range map[string]string{"TENANT-A": "tenant-a", "tenant-b": "Tenant-B"} {
			if got := r.expect(r.trigger(sent), api.Waiting, "paused").Indexer; got != want {
				t.Errorf("%s triggered %s", sent, got)
			}
		}
	}
	if n := r.sim.Requests().Total() - before; n != 60 {
		t.Errorf("60 triggers made %d requests: %v", n, r.sim.Requests())
	}
	r.expectLists(1)
	r.ticks(5)
	r.refused("tenant-c")
	r.refused("tenant-c")
	r.expectLists(2)
}

func TestAnIndexerNewerThanTheListIsFoundAtOnce(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	r.refused("new")
	for sent, name := range map[string]string{"new": "new", "NEWER": "newer", "Docs": "Docs"} {
		r.sim.AddIndexer(searchsim.Indexer{Name: name})
		if got := r.expect(r.trigger(sent), api.Running, "").Indexer; got != name {
			t.Errorf("%s triggered %s, want %s", sent, got, name)
		}
	}
	r.sim.AddIndexer(searchsim.Indexer{Name: "off"})
	r.sim.SetDisabled("off", true)
	r.expect(r.trigger("off"), api.Failed, "disabled")
	if triggers, err := r.try(queue.Request{Patterns: []string{"new", "DOCS"}}); err != nil || triggers[0].Indexer != "new" {
		t.Errorf("a name with a record, beside a slip of case, gave %+v, %v", triggers, err)
	}
	r.expectLists(1)
}

func TestOneWrongNameAmongManyDoesNotListEachTime(t *testing.T) {
	var names []string
	for i := range 30 {
		names = append(names, fmt.Sprint("tenant-", i))
	}
	r := newRig(t, searchsim.Config{}, names...)
	for range 10 {
		r.refused(append(names, "ghost")...)
	}
	r.expectLists(1)
	if n := r.storedBytes("tenant-0"); n != 0 {
		t.Errorf("a refused request stored %d bytes", n)
	}
}

func TestAListThatFailsIsNotAskedForByEachWrongName(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	r.sim.Inject(searchsim.Fault{Kind: searchsim.KindListIndexers, Status: http.StatusInternalServerError})
	for range 10 {
		r.refused("dosc")
	}
	r.expectLists(1)
	r.ticks(1)
	if near := r.refused("dosc"); !slices.Contains(near, "docs") {
		t.Errorf("a minute later the names suggested are %v", near)
	}
}
