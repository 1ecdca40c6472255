package gate_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/gate"
	"indexgate/internal/names"
	"indexgate/internal/testkit/searchsim"
)

func TestDecideReadsOnlyWhatCouldChangeTheAnswer(t *testing.T) {
	const stats, status, list = searchsim.KindStats, searchsim.KindStatus, searchsim.KindListIndexers
	books := &gate.KnownState{
		Costs: func(string) cost.Model { return cost.Model{} },
		Read: func(context.Context) (budget.Budget, error) {
			return budget.Budget{Limited: true, Quota: 24 * time.Hour, Remaining: 5 * time.Hour}, nil
		},
	}
	for name, c := range map[string]struct {
		spent   time.Duration
		request gate.Request
		want    searchsim.Counts
	}{
		"plenty left":          {0, gate.Request{}, searchsim.Counts{stats: 1}},
		"a name":               {0, gate.Request{Patterns: []string{"a"}}, searchsim.Counts{stats: 1, status: 1}},
		"a glob":               {0, gate.Request{Patterns: []string{"[ab]"}}, searchsim.Counts{stats: 1, list: 1, status: 2}},
		"under 2 hours each":   {19 * time.Hour, gate.Request{Patterns: []string{"a"}}, searchsim.Counts{stats: 1, list: 1, status: 3}},
		"nothing left":         {24 * time.Hour, gate.Request{}, searchsim.Counts{stats: 1}},
		"the caller has books": {19 * time.Hour, gate.Request{Books: books}, searchsim.Counts{}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newService(t, searchsim.Config{}, "a", "b", "c")
			s.sim.Spend(c.spent)
			s.decide(c.request)
			if got := s.sim.Requests(); !maps.Equal(got, c.want) {
				t.Errorf("requests %v, want %v", got, c.want)
			}
		})
	}
}

func TestDecideCountsEachRunOnceWhetherOrNotItShows(t *testing.T) {
	s := newService(t, searchsim.Config{StartDelay: searchsim.Immediately}, "shown", "unseen", "idle")
	s.sim.Spend(22 * time.Hour)
	s.sim.StartRun("shown")
	s.clock.Advance(4 * time.Minute)
	v := s.decide(gate.Request{Unseen: map[string]time.Duration{"shown": time.Hour, "unseen": 30 * time.Minute}})
	if !v.CommittedKnown || v.Committed != 36*time.Minute {
		t.Errorf("committed %s, want 36m", v.Committed)
	}
}

func TestDecideGivesANewIndexerTheFleetsMedian(t *testing.T) {
	s := newService(t, searchsim.Config{})
	s.sim.AddIndexer(searchsim.Indexer{Name: "new"})
	s.sim.AddIndexer(searchsim.Indexer{Name: "old"})
	s.sim.SeedHistory("old", searchsim.Past{Ago: time.Hour, Duration: 3 * time.Minute, Documents: 1})
	s.sim.Spend(22 * time.Hour)
	if v := s.decide(gate.Request{Patterns: []string{"new"}}); v.Estimated != 3*time.Minute {
		t.Errorf("estimated %s", v.Estimated)
	}
}

func TestACapIsHeldWhereTheServiceWithholdsItsUsedFigure(t *testing.T) {
	s := newService(t, searchsim.Config{NoQuota: true, UsedMinusOne: true}, "a")
	s.sim.SeedHistory("a", searchsim.Past{Ago: 3 * time.Hour, Duration: time.Hour, Documents: 1})
	s.sim.SpendAs("a", time.Hour)
	request := gate.Request{Cap: time.Hour}
	before := s.decide(request)
	scans := s.sim.Requests()[searchsim.KindListIndexers]
	again, err := s.Reconsider(t.Context(), request, before)
	if before.Allowed || err != nil || again.Allowed || s.sim.Requests()[searchsim.KindListIndexers] != scans {
		t.Errorf("first %+v, then %+v, %v, after %v", before.Decision, again.Decision, err, s.sim.Requests())
	}
}

func TestAnUnreadableStatusCountsAsTheWorst(t *testing.T) {
	s := newService(t, searchsim.Config{}, "a", "b", "c")
	s.sim.Inject(searchsim.Fault{Indexer: "b", Status: 500, Times: searchsim.Forever})
	s.sim.Spend(21 * time.Hour)
	if v := s.decide(gate.Request{}); !v.Allowed || v.Committed != budget.SharedRunLimit {
		t.Errorf("%+v", v.Decision)
	}
	s.sim.Spend(2 * time.Hour)
	if _, err := s.Decide(t.Context(), gate.Request{}); err == nil {
		t.Error("a refusal that rests on a guess must be an error")
	}
}

func TestDecideSuggestsNearNames(t *testing.T) {
	s := newService(t, searchsim.Config{}, "docs", "faq")
	_, err := s.Decide(t.Context(), gate.Request{Patterns: []string{"faq", "dosc"}})
	if missing, ok := errors.AsType[*names.NotFoundError](err); !ok || fmt.Sprint(missing.Pattern, missing.Near) != "dosc[docs]" {
		t.Error(err)
	}
}

func TestReconsiderMakesOneRequestUntilTheRefill(t *testing.T) {
	s := newService(t, searchsim.Config{}, "a", "b")
	s.sim.Spend(23 * time.Hour)
	request := gate.Request{Patterns: []string{"a"}, Reserve: budget.DefaultReserve}
	before := s.decide(request)
	requests := s.sim.Requests().Total()
	still, err := s.Reconsider(t.Context(), request, before)
	if err != nil || still.Reason != budget.Low || still.Estimated != 10*time.Minute || s.sim.Requests().Total() != requests+1 {
		t.Errorf("%+v, %v, after %v", still, err, s.sim.Requests())
	}
	s.clock.Advance(15 * time.Hour)
	if after, err := s.Reconsider(t.Context(), request, still); err != nil || !after.Allowed {
		t.Errorf("%+v, %v", after, err)
	}
}
