package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

// These scenarios have rules.

func TestTenantsWithAWeightWaitLessThanTheirLike(t *testing.T) {
	w := newDice(7).steady(traffic{"chatty", 1000, 8000, 0.55, 2})
	changes, busiestFirst := make([]int, len(w.Indexers)), make([]int, len(w.Indexers))
	for _, c := range w.Changes {
		changes[c.Indexer]++
	}
	for i := range busiestFirst {
		busiestFirst[i] = i
	}
	slices.SortStableFunc(busiestFirst, func(a, b int) int { return cmp.Compare(changes[b], changes[a]) })
	r := newRig(t, w, searchsim.Config{}, 0)
	var gold []string
	for tenants := range slices.Chunk(busiestFirst, 10) {
		gold = append(gold, r.name(tenants[5]))
	}
	r.applyRules("rules: [{weight: 4, indexers: [" + strings.Join(gold, ", ") + "]}]")
	waits := r.finish().ByIndexer

	var theirs, others float64
	for tenants := range slices.Chunk(busiestFirst, 10) {
		theirs, others = theirs+waits[tenants[5]], others+(waits[tenants[4]]+waits[tenants[6]])/2
	}
	t.Logf("they wait %.2f times as long", theirs/others)
	if theirs > 0.6*others {
		t.Error("want at most 0.6 times")
	}
}

func TestTimersThatAskForThreeTimesTheQuotaStretchEvenly(t *testing.T) {
	const polled, days = 300, 2
	w := newDice(7).bursty(uploads{"events", 200, 400, 3, 10, 0.2, 1})
	w.Days = days
	w.trim()
	r := newRig(t, w, searchsim.Config{}, 0)
	for i := range polled { // 36 seconds every hour on average
		r.sim.AddIndexer(searchsim.Indexer{Name: fmt.Sprint("sql-", i), Overhead: time.Duration(18+i%37) * time.Second})
	}
	r.applyRules("rules: [{indexers: sql-*, every: 1h}]")
	for end := day; end <= days*day; end += day {
		r.playTo(end - time.Second)
		used := r.sim.Used().Seconds() / day.Seconds()
		if t.Logf("day %d used %.2f of the quota", end/day, used); used < 0.85 {
			t.Error("want at least 0.85")
		}
	}

	var intervals []float64
	for i := range polled {
		runs := r.sim.RunsOf(fmt.Sprint("sql-", i))
		for j := 1; j < len(runs); j++ {
			intervals = append(intervals, runs[j].Began.Sub(runs[j-1].Began).Minutes())
		}
		if len(runs) < 8 || len(runs) > 14 {
			t.Errorf("sql-%d ran %d times; want about 11 for each", i, len(runs))
		}
	}
	shortest, longest := percentile(intervals, 0.1), percentile(intervals, 0.9)
	if t.Logf("most intervals are from %.0f to %.0f minutes", shortest, longest); longest > 2*shortest {
		t.Error("want them within a factor of two")
	}

	r.applyRules("rules: []")
	beside, alone := r.finish(), anotherRig(t, w, searchsim.Config{}, 0).finish()
	if beside.Typical > 2*alone.Typical {
		t.Errorf("the typical wait for an event is %.0f s, and %.0f s without the timers", beside.Typical, alone.Typical)
	}
}
