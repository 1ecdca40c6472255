package budget_test

import (
	"testing"
	"time"

	"indexgate/internal/budget"
)

func TestLedger(t *testing.T) {
	const m = time.Minute
	start := time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	type reading struct{ at, used, own, recent time.Duration }
	for name, c := range map[string]struct {
		readings          []reading
		others, committed time.Duration
	}{
		"our own runs are nobody else's":         {[]reading{{m, 2 * m, 2 * m, 2 * m}}, 0, 0},
		"what the figure leaves out is owed":     {[]reading{{30 * m, 0, 30 * m, 30 * m}}, 0, 30 * m},
		"until it shows":                         {[]reading{{30 * m, 0, 30 * m, 30 * m}, {31 * m, 31 * m, 31 * m, 31 * m}}, 0, 0},
		"or is too old to be merely late":        {[]reading{{30 * m, 0, 30 * m, 30 * m}, {60 * m, 0, 30 * m, 0}}, 0, 0},
		"two runs of others last as long again":  {[]reading{{m, 2 * m, 0, 0}, {2 * m, 4 * m, 0, 0}}, 4 * m, 4 * m},
		"and stop counting when they end":        {[]reading{{m, 2 * m, 0, 0}, {2 * m, 2 * m, 0, 0}}, 2 * m, 0},
		"a jump with no time passed has no pace": {[]reading{{0, 600 * m, 0, 0}}, 600 * m, 0},
		"a refill starts afresh":                 {[]reading{{m, 2 * m, 0, 0}, {budget.Window, 0, 9 * m, 9 * m}}, 2 * m, 0},
	} {
		var ledger budget.Ledger
		var last budget.Budget
		var others time.Duration
		for _, r := range append([]reading{{}}, c.readings...) {
			var more time.Duration
			last = budget.New(start.Add(r.at), budget.Figures{Used: new(r.used.Seconds())})
			ledger, more = ledger.Observe(last, r.own, r.recent)
			others += more
		}
		if committed := ledger.Committed(last); others != c.others || committed != c.committed {
			t.Errorf("%s: others used %s and %s is committed; want %s and %s", name, others, committed, c.others, c.committed)
		}
	}
}
