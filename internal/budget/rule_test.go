package budget_test

import (
	"testing"
	"time"

	"indexgate/internal/budget"
)

var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

func reading(at time.Time, remaining time.Duration) budget.Budget {
	return budget.New(at, budget.Figures{Used: new(86400 - remaining.Seconds()), Remaining: new(remaining.Seconds())})
}

func TestTheRule(t *testing.T) {
	const h = time.Hour
	noQuota := budget.New(noon, budget.Figures{Used: new(7200.0)})
	for name, c := range map[string]struct {
		budget budget.Budget
		claim  budget.Claim
		want   budget.Reason
		days   int
	}{
		"exactly the reserve is left":      {reading(noon, 6*h), budget.Claim{Committed: 2 * h, Estimated: h, Reserve: 3 * h}, budget.OK, 0},
		"a second short":                   {reading(noon, 6*h-time.Second), budget.Claim{Committed: 2 * h, Estimated: h, Reserve: 3 * h}, budget.Low, 0},
		"spent, with nothing asked":        {reading(noon, 0), budget.Claim{}, budget.QuotaExhausted, 0},
		"overspent":                        {reading(noon, -h), budget.Claim{}, budget.QuotaExhausted, 0},
		"too large outranks spent":         {reading(noon, 0), budget.Claim{Estimated: 45 * h, Reserve: 2 * h}, budget.ExceedsQuota, 3},
		"a reserve larger than the quota":  {reading(noon, 24*h), budget.Claim{Reserve: 25 * h}, budget.ExceedsQuota, 0},
		"no quota":                         {noQuota, budget.Claim{Estimated: 100 * h}, budget.NoQuota, 0},
		"a cap on a tier with no quota":    {noQuota.Capped(3 * h), budget.Claim{Estimated: h}, budget.OK, 0},
		"a spent cap is not a spent quota": {reading(noon, 20*h).Capped(3 * h), budget.Claim{}, budget.Low, 0},
		"a cap above the quota":            {reading(noon, h).Capped(48 * h), budget.Claim{Estimated: 2 * h}, budget.Low, 0},
	} {
		d := budget.Decide(c.budget, c.claim)
		if allowed := c.want == budget.OK || c.want == budget.NoQuota; d.Reason != c.want || d.Allowed != allowed || d.Days != c.days {
			t.Errorf("%s: %s, allowed %t, %d days; want %s, %d days", name, d.Reason, d.Allowed, d.Days, c.want, c.days)
		}
	}
}

func TestAWithheldUsedFigureIsDerivedWhereItCanBe(t *testing.T) {
	b := budget.New(noon, budget.Figures{Used: new(-1.0), Remaining: new(3600.0), Quota: new(21600.0)})
	if b.UsedUnknown || b.Used != 5*time.Hour {
		t.Errorf("used is %v, unknown %t; want 5h", b.Used, b.UsedUnknown)
	}
	if b := budget.New(noon, budget.Figures{Used: new(-1.0)}); !b.UsedUnknown || b.Used != 0 || b.Limited {
		t.Errorf("with no quota the budget is %+v", b)
	}
}

func TestALockoutRunsFromTheLastGoodReadingToTheConfirmedRefill(t *testing.T) {
	midnight := noon.Add(12 * time.Hour)
	var none budget.OwnRuns
	w := budget.Watch{}.Observe(reading(noon, time.Hour), none).Observe(reading(noon.Add(time.Hour), 0), none)
	w = w.Observe(reading(noon.Add(50*time.Minute), time.Minute), none) // a reading that lost a race
	w = w.Observe(reading(midnight.Add(time.Minute), 0), none)          // the refill is late
	if !w.Lockout.Open() {
		t.Fatalf("the lockout ended with no refill: %+v", w.Lockout)
	}
	refill := midnight.Add(5 * time.Minute)
	w = w.Observe(reading(refill, 24*time.Hour), none)
	if want := (budget.Lockout{From: noon, Until: refill}); w.Lockout != want {
		t.Errorf("the lockout is %+v, want %+v", w.Lockout, want)
	}
	blind := budget.Watch{}.Observe(reading(noon.Add(-24*time.Hour), time.Hour), none).Observe(reading(noon, 0), none)
	if want := (budget.Lockout{From: noon.Add(-12 * time.Hour), StartUnknown: true}); blind.Lockout != want {
		t.Errorf("with only yesterday's reading the lockout is %+v, want %+v", blind.Lockout, want)
	}
}

func TestAWrongDateDoesNotFreezeTheBudget(t *testing.T) {
	var none budget.OwnRuns
	w := budget.Watch{}.Observe(reading(noon.Add(40*time.Minute), time.Hour), none).Observe(reading(noon, 0), none)
	if !w.Last.Exhausted || !w.Lockout.Covers(noon) {
		t.Errorf("the watch is %+v", w)
	}
}

func TestAStatedQuotaHoldsWithoutARemainingFigure(t *testing.T) {
	b := budget.New(noon, budget.Figures{Used: new(21000.0), Quota: new(21600.0)})
	if !b.Limited || b.Remaining != 10*time.Minute || b.RunLimit() != 2*time.Hour {
		t.Errorf("the budget is %+v", b)
	}
	if capped := budget.New(noon, budget.Figures{Used: new(0.0)}).Capped(12 * time.Hour); capped.RunLimit() != 24*time.Hour {
		t.Errorf("under a cap on a dedicated tier a run lasts %s at most", capped.RunLimit())
	}
}
