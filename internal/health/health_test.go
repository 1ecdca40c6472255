package health_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/health"
	"indexgate/internal/report"
)

var midnight = time.Date(2027, 3, 9, 0, 0, 0, 0, time.UTC)

// quietNoon has half of the quota left, and a tick that has just run.
func quietNoon() health.Facts {
	noon := midnight.Add(12 * time.Hour)
	return health.Facts{
		Now: noon, LastTickAt: noon, TickEvery: time.Minute,
		Budget: budget.Budget{
			At: noon, Start: midnight, End: midnight.Add(budget.Window),
			Limited: true, Quota: 24 * time.Hour, Used: 12 * time.Hour, Remaining: 12 * time.Hour,
		},
	}
}

func spend(f *health.Facts) {
	f.Budget.Used, f.Budget.Remaining, f.Budget.Exhausted = f.Budget.Quota, 0, true
}

func hold(f *health.Facts, indexers int) {
	f.Held = health.Line{Indexers: indexers, Runtime: time.Duration(indexers) * 30 * time.Minute}
	f.Forecast.ClearsAt = f.Now.Add(10 * budget.Window)
}

func fail(f *health.Facts, indexers ...string) {
	f.Failures = append(f.Failures, report.FailureGroup{Message: "no access", Indexers: indexers})
}

func TestTheHeadlineIsTheWorstTrueThing(t *testing.T) {
	for name, c := range map[string]struct {
		change     func(*health.Facts)
		states     []health.State
		says       string
		cannotWork bool
	}{
		"a quiet day": {func(*health.Facts) {}, []health.State{health.OK}, "12 h of 24 h is left", false},
		"a backlog outranks one failure": {func(f *health.Facts) { hold(f, 457); fail(f, "docs") },
			[]health.State{health.Backlog, health.TriggersFailed},
			"457 indexers are waiting for the budget, with about 228 h 30 min of runs. The backlog should clear at about 19 Mar 12:00 UTC, in 10 days.", false},
		"failures outrank one that waits": {func(f *health.Facts) { hold(f, 1); fail(f, "a", "b"); fail(f, "c") },
			[]health.State{health.TriggersFailed, health.Backlog}, "3 indexers have failed, and 2 of them share this error", false},
		"a spent quota counts from now": {func(f *health.Facts) { spend(f); hold(f, 1); f.Now = f.Now.Add(5 * time.Minute) },
			[]health.State{health.BudgetSpent}, "it refills in 11 h 55 min. 1 indexer is waiting", false},
		"an outage across the refill": {func(f *health.Facts) {
			spend(f)
			f.Now, f.LastTickAt = f.Budget.End.Add(8*time.Minute), f.Budget.End.Add(8*time.Minute)
			f.Unreadable = health.Fault{Error: "503", Since: f.Budget.End.Add(-time.Minute)}
		}, []health.State{health.ServiceUnreachable}, "since 9 Mar 23:59 UTC (9 min ago)", true},
		"refused runs outrank a pause": {func(f *health.Facts) { f.Paused, f.Refused = true, health.Fault{Error: "403", Since: f.Now} },
			[]health.State{health.RunsRefused, health.Paused}, "refused every request", true},
		"stopped ticks": {func(f *health.Facts) { f.Now = f.Now.Add(3 * time.Hour) }, []health.State{health.TicksStopped}, "for 3 h", true},
		"no tick yet":   {func(f *health.Facts) { f.LastTickAt = time.Time{} }, []health.State{health.Starting}, "No tick has run yet", false},
		"no tick ever": {func(f *health.Facts) { f.LastTickAt, f.Uptime = time.Time{}, time.Hour },
			[]health.State{health.TicksStopped}, "for 1 h", true},
		"failed documents": {func(f *health.Facts) { f.Documents = []health.FailedDocuments{{Indexer: "docs", Count: 25}} },
			[]health.State{health.DocumentsFailed}, "25 documents failed in docs", false},
		"a damaged record": {func(f *health.Facts) { f.Damaged = []string{"docs"} }, []health.State{health.RecordsDamaged}, "cannot run: docs", false},
		"a long wait":      {func(f *health.Facts) { f.Late.Add("docs", "busy", 4*time.Hour, 0) }, []health.State{health.Delayed}, "more than 3 h", false},
		"a run that will be tried again": {func(f *health.Facts) { f.Retrying.Add("docs", "try 1 of 4 failed", 0, 0) },
			[]health.State{health.Retrying}, "1 indexer is waiting to try again", false},
		"all is committed": {func(f *health.Facts) { f.Committed, f.Forecast.Reserve = 11*time.Hour, time.Hour },
			[]health.State{health.BudgetLow}, "the reserve is 1 h", false},
		"a small reserve late in the day": {func(f *health.Facts) { f.Budget.Remaining, f.Forecast.Reserve = time.Hour, 5*time.Minute },
			[]health.State{health.OK}, "1 h of 24 h is left", false},
		"too fast a pace": {func(f *health.Facts) { f.Forecast.RunsOutAt = f.Now.Add(8 * time.Hour) },
			[]health.State{health.BudgetRunningOut}, "runs out at 20:00 UTC, 4 h before the refill", false},
	} {
		t.Run(name, func(t *testing.T) {
			facts := quietNoon()
			c.change(&facts)
			status := health.Assess(facts)
			states := []health.State{status.State}
			for _, other := range status.Others {
				states = append(states, other.State)
			}
			if !slices.Equal(states, c.states) || !strings.Contains(status.Headline, c.says) || status.CanWork == c.cannotWork {
				t.Errorf("got %+v", status)
			}
		})
	}
}

func TestReadinessOutlastsAShortOutage(t *testing.T) {
	for lasted, want := range map[time.Duration]bool{9 * time.Minute: true, 10 * time.Minute: false} {
		unreadable, refused := quietNoon(), quietNoon()
		fault := health.Fault{Error: "403", Since: refused.Now.Add(-lasted)}
		unreadable.Unreadable, refused.Refused = fault, fault
		if unreadable.Ready() != want || refused.Ready() != want {
			t.Errorf("after %s, ready is %t when unreadable and %t when refused", lasted, unreadable.Ready(), refused.Ready())
		}
	}
}
