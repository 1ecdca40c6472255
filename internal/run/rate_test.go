package run_test

import (
	"slices"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/run"
)

func TestARunIsPricedByItsTriggers(t *testing.T) {
	const s = time.Second
	peers := run.Peers{Usual: 40 * s, Rate: run.Rate{Overhead: 10 * s, PerTrigger: 5 * s}}
	// Its runs take 20 seconds, and 5 more for each of their ten triggers.
	batched := run.Costs{Usual: 70 * s, Overhead: 20 * s, Served: run.Served{}.Add(70*s, 10)}
	for name, c := range map[string]struct {
		costs    run.Costs
		triggers int
		want     time.Duration
	}{
		"fewer triggers than usual":        {batched, 1, 25 * s},
		"more than usual":                  {batched, 100, 520 * s},
		"more than the time limit allows":  {batched, 1e6, budget.SharedRunLimit},
		"one trigger, and only a history":  {run.Costs{Usual: time.Hour}, 1, time.Hour},
		"the history outweighs the peers":  {run.Costs{Usual: time.Hour}, 2, time.Hour},
		"a new indexer's first trigger":    {run.Costs{}, 1, 40 * s},
		"a new indexer's thousand":         {run.Costs{}, 1000, 5010 * s},
		"a load goes by its last long run": {run.Costs{Longest: time.Hour, Unfinished: true}, 1000, time.Hour},
	} {
		if got := c.costs.EstimateFor(c.triggers, false, peers, budget.SharedRunLimit).Length; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAFleetsRateIsItsMedianOverheadAndItsMeanWork(t *testing.T) {
	fleet := []*run.Costs{
		{Overhead: 10 * time.Second, Served: run.Served{Runs: 1, Triggers: 1, Seconds: 40}},
		{Overhead: 20 * time.Second, Served: run.Served{Runs: 2, Triggers: 9, Seconds: 50}},
		{Overhead: time.Hour},
		{},
	}
	if got, want := run.PeersOf(slices.Values(fleet)).Rate, (run.Rate{Overhead: 20 * time.Second, PerTrigger: 4 * time.Second}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
