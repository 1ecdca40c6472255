package queue_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/queue"
	"indexgate/internal/rules"
	"indexgate/internal/testkit/searchsim"
)

// apply puts rules in force, each given as a YAML mapping.
func (r *rig) apply(list ...string) (applied api.RulesApplied) {
	r.Helper()
	set, err := rules.Parse([]byte("rules: [" + strings.Join(list, ", ") + "]"))
	r.must(err)
	r.call(func(ctx context.Context) { applied, err = r.ApplyRules(ctx, set) })
	r.must(err)
	return applied
}

// requested returns when each of an indexer's runs was asked for, in minutes since a moment.
func (r *rig) requested(indexer string, since time.Time) (minutes []int) {
	for _, run := range r.sim.RunsOf(indexer) {
		minutes = append(minutes, int(run.Requested.Sub(since)/time.Minute))
	}
	return minutes
}

func (r *rig) expectRequested(indexer string, since time.Time, want ...int) {
	r.Helper()
	if got := r.requested(indexer, since); !slices.Equal(got, want) {
		r.Errorf("%s was run after %v minutes, want %v", indexer, got, want)
	}
}

func TestApplyingRulesSaysWhatChangedAndWhatMatchesNothing(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	if got := r.apply("{indexers: 'docs, sql-*', weight: 4}"); len(got.Changes) != 1 || !slices.Equal(got.Unmatched, []string{"sql-*"}) {
		t.Errorf("the reply is %+v", got)
	}
	r.restart()
	r.sim.Inject(searchsim.Fault{Status: 503, Times: searchsim.Forever})
	if got := r.apply("{indexers: 'docs, sql-*', weight: 4}"); len(got.Changes) != 0 || !strings.Contains(got.Unchecked, "503") {
		t.Errorf("the same rules, in an outage, give %+v", got)
	}
}

func TestTimersAreSpreadAndKeepTheirRhythm(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true}, "sql-a", "sql-b", "sql-off", "fast", "other")
	r.sim.SetDisabled("sql-off", true)
	r.apply("{indexers: sql-*, every: 10m}", "{indexers: fast, every: 1m}")
	began := r.clock.Now()
	for range 30 {
		r.ticks(1)
		r.restart() // which must fire none twice
	}
	r.expectRequested("sql-a", began, 2, 12, 22)
	r.expectRequested("sql-b", began, 6, 16, 26)
	r.expectRuns("fast", 28, 0) // from the second tick on; the last has yet to begin
	r.expectRuns("sql-off", 0, 0)
	r.expectRuns("other", 0, 0)

	r.sim.AddIndexer(searchsim.Indexer{Name: "sql-new"})
	r.sim.DeleteIndexer("sql-b")
	r.ticks(7)
	r.expectRuns("sql-new", 1, 0)
	r.apply()
	r.ticks(30)
	r.expectRuns("sql-new", 1, 0)
}

func TestAMachinesOwnClockFiresNoTimer(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true}, "sql")
	r.apply("{indexers: sql, every: 1h}")
	began := r.clock.Now()
	r.ticks(10)
	r.clockError = 3 * time.Hour
	r.restart()
	r.sim.Inject(searchsim.Fault{Kind: searchsim.KindStats, Drop: true})
	r.ticks(55)
	r.expectRequested("sql", began, 2, 62)
}

func TestAnyonesRunRestartsATimer(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true}, "sql")
	r.apply("{indexers: sql, every: 10m}")
	began := r.clock.Now()
	r.ticks(7)
	r.sim.StartRun("sql")
	r.ticks(15)
	r.trigger("sql")
	r.ticks(15)
	r.expectRequested("sql", began, 2, 7, 18, 22, 33)
}

func TestATimerKeepsThePhaseOfItsStart(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true}, "sql")
	r.apply("{indexers: sql, every: 15m, start: '0001-01-01T00:07:00Z'}")
	began := r.clock.Now()
	r.ticks(25)
	r.pause(true)
	r.ticks(45) // three intervals are missed
	r.pause(false)
	r.ticks(30)
	r.expectRequested("sql", began, 7, 22, 71, 82, 97)
}

func TestACappedTenantWaitsForTheNextDayUnlessItIsUrgent(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true}, "noisy", "quiet")
	r.clock.Advance(21 * time.Hour)
	r.apply("{indexers: noisy, daily-cap: 10m}")
	r.sim.AddChange("noisy", 20*time.Minute, 100)
	first := r.trigger("noisy")
	r.ticks(25)
	r.expect(first, api.Succeeded, "") // one run a day always starts

	held, midnight := r.trigger("noisy"), r.clock.Now().Truncate(budget.Window).Add(budget.Window)
	if got := r.expect(held, api.Waiting, "rule 1 (noisy) caps this indexer at 10 min a day"); got.Hold != api.HoldBudget || !got.ExpectedAt.Equal(midnight) {
		t.Errorf("the trigger is %+v", got)
	}
	r.expect(r.trigger("quiet"), api.Running, "")
	r.expect(r.submit("noisy", queue.Request{Priority: new(budget.Urgent)}), api.Running, "")
	r.ticks(5)
	later := r.trigger("noisy")
	r.ticks(int(midnight.Sub(r.clock.Now())/time.Minute) - 1)
	r.expect(later, api.Waiting, "caps")
	r.ticks(15)
	r.expect(later, api.Succeeded, "")
}

func TestAPausedTenantsTriggersWaitAndCostNoRequest(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	r.apply("{indexers: '*', weight: 2}", "{indexers: doc*, paused: true}")
	id := r.submit("docs", queue.Request{Priority: new(budget.Urgent)})
	r.ticks(20)
	if got := r.expect(id, api.Waiting, "rule 2 (doc*) pauses"); got.Hold != api.HoldPaused || r.sim.Requests()[searchsim.KindStats] > 5 {
		t.Errorf("the trigger is %+v, after %v", got, r.sim.Requests())
	}
	r.apply()
	r.ticks(2)
	r.expect(id, api.Succeeded, "")
}
