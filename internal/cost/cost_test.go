package cost_test

import (
	"slices"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/run"
)

var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

const timeLimitMessage = "Indexing was stopped because indexer execution time quota of 120 minutes has been reached."

func ran(status string, length time.Duration, documents int64) run.Entry {
	return run.Entry{Status: status, End: time.Time{}.Add(length), Processed: documents}
}

// history lays entries from ran end to end, oldest first, and returns them newest first.
func history(entries ...run.Entry) []run.Entry {
	at := noon.Add(-240 * time.Hour)
	for i := range entries {
		length := entries[i].End.Sub(time.Time{})
		entries[i].Start, entries[i].End = at, at.Add(length)
		at = at.Add(length + time.Minute)
	}
	slices.Reverse(entries)
	return entries
}

func estimate(costs cost.Model, reset bool, median time.Duration) time.Duration {
	return costs.Estimate(reset, cost.Peers{Usual: median}, budget.SharedRunLimit).Length
}

func TestEstimates(t *testing.T) {
	const m = time.Minute
	worked, empty := ran(run.Success, 20*m, 300), ran(run.Success, time.Second, 0)
	refused, reset := ran(run.TransientFailure, 0, 0), ran(run.ResetEntry, 0, 0)
	cut := ran(run.TransientFailure, 120*m, 1800)
	cut.Message = timeLimitMessage
	chosen := ran(run.Success, m, 1)
	chosen.Mode = "indexingResetDocs"
	resetDocs, refusedAsCut := reset, refused
	resetDocs.Detail, refusedAsCut.Message = "resetDocs", timeLimitMessage
	for name, c := range map[string]struct {
		entries              []run.Entry
		median, plain, reset time.Duration
	}{
		"no history":                          {nil, 0, 10 * m, 120 * m},
		"no history, in a known fleet":        {nil, 3 * m, 3 * m, 120 * m},
		"only empty runs":                     {history(empty, empty), 0, 10 * m, 120 * m},
		"empty and refused runs are no run":   {history(worked, empty, empty, refused, refused, chosen, chosen), m, 20 * m, 120 * m},
		"one long run is not the usual":       {history(ran(run.Success, 90*m, 9), worked, worked), 0, 20 * m, 120 * m},
		"the run after the last reset":        {history(ran(run.Success, 90*m, 9), reset, refused, ran(run.Success, 50*m, 9), worked, worked), 0, 20 * m, 50 * m},
		"a reset that has had no run":         {history(ran(run.Success, 90*m, 9), worked, worked, reset), 0, 120 * m, 120 * m},
		"a pass that the index has outgrown":  {history(reset, ran(run.Success, m, 9), worked), 0, 20 * m, 120 * m},
		"Reset Docs is no reset":              {history(reset, ran(run.Success, 100*m, 9), worked, resetDocs, chosen), 0, 20 * m, 100 * m},
		"a refusal in the time limit's words": {history(worked, refusedAsCut), 0, 20 * m, 120 * m},
		"a load that is unfinished":           {history(worked, worked, cut), 0, 120 * m, 120 * m},
		"a load that has finished":            {history(worked, cut, worked), 0, 20 * m, 120 * m},
		"never less than a second":            {history(ran(run.Success, time.Millisecond, 1)), 0, time.Second, 120 * m},
		"never more than the time limit":      {history(ran(run.Success, 300*m, 1)), 0, 120 * m, 120 * m},
	} {
		costs := cost.Model{}.Learn(c.entries)
		if plain, reset := estimate(costs, false, c.median), estimate(costs, true, c.median); plain != c.plain || reset != c.reset {
			t.Errorf("%s: %v, and %v after a reset; want %v and %v", name, plain, reset, c.plain, c.reset)
		}
		if again := costs.Learn(c.entries); again != costs {
			t.Errorf("%s: reading the same history again turns %+v into %+v", name, costs, again)
		}
	}
}

func TestCostsOutliveAHistoryFlushedByALockout(t *testing.T) {
	costs := cost.Model{}.Learn(history(ran(run.Success, time.Hour, 5)))
	costs = costs.Learn(history(slices.Repeat([]run.Entry{ran(run.TransientFailure, 0, 0)}, 50)...))
	if got := estimate(costs, false, 0); got != time.Hour {
		t.Errorf("the estimate is %v, want 1h", got)
	}
}

func TestARunPastItsEstimateLastsAsLongAgain(t *testing.T) {
	const m = time.Minute
	for elapsed, want := range map[time.Duration]time.Duration{-m: 10 * m, 4 * m: 6 * m, 25 * m: 25 * m, 100 * m: 20 * m, 130 * m: 0} {
		if got := cost.Outstanding(10*m, elapsed, budget.SharedRunLimit); got != want {
			t.Errorf("after %v, %v is outstanding; want %v", elapsed, got, want)
		}
	}
}
