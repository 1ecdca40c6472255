package cost_test

import (
	"slices"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
)

func TestARunIsPricedByItsTriggers(t *testing.T) {
	const s = time.Second
	peers := cost.Peers{Usual: 40 * s, Rate: cost.Rate{Overhead: 10 * s, PerTrigger: 5 * s}}
	// Its runs take 20 seconds, and 5 more for each of their ten triggers.
	batched := cost.Model{Usual: 70 * s, Overhead: 20 * s, Served: cost.Served{}.Add(70*s, 10)}
	for name, c := range map[string]struct {
		costs    cost.Model
		triggers int
		want     time.Duration
	}{
		"fewer triggers than usual":        {batched, 1, 25 * s},
		"more than usual":                  {batched, 100, 520 * s},
		"more than the time limit allows":  {batched, 1e6, budget.SharedRunLimit},
		"one trigger, and only a history":  {cost.Model{Usual: time.Hour}, 1, time.Hour},
		"the history outweighs the peers":  {cost.Model{Usual: time.Hour}, 2, time.Hour},
		"a new indexer's first trigger":    {cost.Model{}, 1, 40 * s},
		"a new indexer's thousand":         {cost.Model{}, 1000, 5010 * s},
		"a load goes by its last long run": {cost.Model{Longest: time.Hour, Unfinished: true}, 1000, time.Hour},
	} {
		if got := c.costs.EstimateFor(c.triggers, false, peers, budget.SharedRunLimit).Length; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAFleetsRateIsItsMedianOverheadAndItsMeanWork(t *testing.T) {
	fleet := []*cost.Model{
		{Overhead: 10 * time.Second, Served: cost.Served{Runs: 1, Triggers: 1, Seconds: 40}},
		{Overhead: 20 * time.Second, Served: cost.Served{Runs: 2, Triggers: 9, Seconds: 50}},
		{Overhead: time.Hour},
		{},
	}
	if got, want := cost.PeersOf(slices.Values(fleet)).Rate, (cost.Rate{Overhead: 20 * time.Second, PerTrigger: 4 * time.Second}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
