package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/fleet"
	"indexgate/internal/plan"
)

var noon = time.Date(2026, time.November, 3, 12, 0, 0, 0, time.UTC)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// randomFleet has costs on a scale at which some fleets fit, some must be slowed and some cannot fit.
func randomFleet(r *rand.Rand, size int) fleet.Snapshot {
	quota := pick(r, 6.0, 24, 48) * 3600
	left := quota * pick(r, 0, 0.05, 0.2, 1)
	b := budget.New(noon, budget.Figures{Used: new(quota - left), Remaining: &left})
	f := fleet.Snapshot{Reading: b, Decision: budget.Decide(b, budget.Claim{Reserve: b.Quota / pick[time.Duration](r, 4, 10, 1000)})}
	scale := quota / float64(size) * pick(r, 0.002, 0.05, 0.3, 2.5)
	for i := range size {
		m := fleet.Member{Named: r.IntN(20) > 0}
		m.Name, m.Disabled, m.HasHiddenSecrets = fmt.Sprintf("x%04d", i), r.IntN(20) == 0, r.IntN(30) == 0
		m.Schedule = &fleet.Schedule{
			Interval: time.Duration(pick(r, 5, 7, 15, 60, 60, 120, 420, 1440)) * time.Minute,
			Start:    pick(r, time.Time{}, noon, noon.Add(-time.Duration(r.IntN(1e6))*time.Second), noon.AddDate(0, 0, r.IntN(40)/39)),
		}
		if m.Costs.Usual = cost.Bound(budget.FromSeconds(scale*r.Float64()), budget.SharedRunLimit); r.IntN(4) == 0 {
			m.Costs.Overhead = m.Costs.Usual / 10
			m.Totals = fleet.Totals{Runs: 13, IdleRuns: 11, Documents: 9, CatchUps: 12, CatchUpTime: 3 * m.Costs.Usual, Period: budget.Window}
		}
		f.Members = append(f.Members, m)
	}
	return f
}

func planFor(f fleet.Snapshot) plan.Plan {
	return plan.New(f, plan.Options{Reserve: budget.Amount{Length: f.Reserve}})
}

// forEachPlan checks a promise on fleets from fixed seeds, which must include each kind of result.
func forEachPlan(t *testing.T, check func(t *testing.T, r *rand.Rand, f fleet.Snapshot, p plan.Plan)) {
	t.Helper()
	t.Parallel()
	var slowed, over int
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		f := randomFleet(r, pick(r, 1, 2, 3, 10, 60, 200))
		p := planFor(f)
		if p.Over > 0 {
			over++
		} else if p.After < p.Before {
			slowed++
		}
		if check(t, r, f, p); t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
	if slowed < 50 || over < 20 {
		t.Errorf("only %d fleets were slowed and %d could not fit", slowed, over)
	}
}

// applied returns the fleet with those of the plan's changes written that the filter lets through.
func applied(f fleet.Snapshot, p plan.Plan, written func() bool) fleet.Snapshot {
	f.Members = slices.Clone(f.Members)
	i := 0
	for _, it := range p.Items { // both are in the order of names
		for f.Members[i].Name != it.Indexer {
			i++
		}
		if written() {
			f.Members[i].Schedule = it.After
		}
	}
	return f
}

func all() bool { return true }

func daily(f fleet.Snapshot) (total time.Duration) {
	for i := range f.Members {
		if m := &f.Members[i]; m.Scheduled() {
			total += f.LoadOf(m).Daily(m.Schedule.Interval)
		}
	}
	return total
}

func changes(p plan.Plan) int {
	return len(slices.DeleteFunc(slices.Clone(p.Items), func(it plan.Item) bool { return !it.Changes() }))
}

func TestPlanFitsOrChangesNothing(t *testing.T) {
	forEachPlan(t, func(t *testing.T, _ *rand.Rand, f fleet.Snapshot, p plan.Plan) {
		available := f.Budget.Quota - f.Reserve
		if after := daily(applied(f, p, all)); after != p.After || p.Over == 0 && after > available {
			t.Errorf("uses %s, says %s, and %s is available", after, p.After, available)
		}
		if p.Over > 0 && (changes(p) > 0 || p.Before < available+p.Over) {
			t.Errorf("over by %s, from %s, with %d changes", p.Over, p.Before, changes(p))
		}
	})
}

func TestPlanRespectsOwners(t *testing.T) {
	forEachPlan(t, func(t *testing.T, _ *rand.Rand, f fleet.Snapshot, p plan.Plan) {
		for i, after := range applied(f, p, all).Members {
			m := f.Members[i]
			switch {
			case after.Schedule.Interval < m.Schedule.Interval || after.Schedule.Interval > fleet.MaxInterval:
				t.Errorf("%s went from %s to %s", m.Name, m.Schedule.Interval, after.Schedule.Interval)
			case m.Schedule.Start.After(noon) && after.Schedule.Start.Before(m.Schedule.Start):
				t.Errorf("%s was to wait until %s, and starts at %s", m.Name, m.Schedule.Start, after.Schedule.Start)
			case (m.Disabled || m.HasHiddenSecrets || !m.Named) && !after.Schedule.Equal(m.Schedule):
				t.Errorf("%s was not left alone", m.Name)
			}
		}
	})
}

func TestNoIntervalCouldBeShorter(t *testing.T) {
	forEachPlan(t, func(t *testing.T, _ *rand.Rand, _ fleet.Snapshot, p plan.Plan) {
		for _, it := range p.Items {
			if it.After.Interval == it.Before.Interval {
				continue
			}
			shorter := it.After.Interval - time.Minute
			for shorter > it.Before.Interval && budget.Window%shorter != 0 {
				shorter -= time.Minute
			}
			if p.After-it.Daily(it.After)+it.Load.Daily(shorter) <= p.Available {
				t.Errorf("%s would fit at %s, and got %s", it.Indexer, shorter, it.After.Interval)
			}
		}
	})
}

func TestStartsAreEvenlySpread(t *testing.T) {
	forEachPlan(t, func(t *testing.T, _ *rand.Rand, _ fleet.Snapshot, p plan.Plan) {
		groups := map[time.Duration][]time.Duration{}
		for _, it := range p.Items {
			if it.LeftAlone == "" && changes(p) > 0 {
				groups[it.After.Interval] = append(groups[it.After.Interval], it.After.Phase())
			}
		}
		for interval, phases := range groups {
			slices.Sort(phases)
			for i := 1; i < len(phases); i++ {
				if gap := phases[i] - phases[i-1]; (gap - interval/time.Duration(len(phases))).Abs() > time.Second {
					t.Errorf("a gap of %s among %d starts in %s", gap, len(phases), interval)
				}
			}
		}
	})
}

func TestSecondPlanChangesNothing(t *testing.T) {
	forEachPlan(t, func(t *testing.T, r *rand.Rand, f fleet.Snapshot, p plan.Plan) {
		if changes(p) == 0 || !slices.ContainsFunc(p.Items, func(it plan.Item) bool { return it.Changes() && it.After.Start.Before(noon) }) {
			return
		}
		later := applied(f, p, all)
		later.Budget.At = noon.Add(time.Duration(r.IntN(100)) * time.Hour)
		for i := range later.Members {
			m := &later.Members[i]
			m.Costs.Usual = time.Duration(float64(m.Costs.Usual) * (0.5 + 0.59*r.Float64()))
		}
		if again := planFor(later); changes(again) > 0 || again.Over > 0 {
			t.Errorf("%d changes, and %s over", changes(again), again.Over)
		}
	})
}

func TestPlanIsMadeAgainWhenCostsHaveDoubled(t *testing.T) {
	forEachPlan(t, func(t *testing.T, _ *rand.Rand, f fleet.Snapshot, p plan.Plan) {
		later := applied(f, p, all)
		for i := range later.Members {
			later.Members[i].Costs.Usual = cost.Bound(2*later.Members[i].Costs.Usual, budget.SharedRunLimit)
		}
		if again := planFor(later); again.Over == 0 && again.After > again.Available*11/10 {
			t.Errorf("%s a day was let stand, with %s available", again.After, again.Available)
		}
	})
}

func TestInterruptedPlanCanBeFinished(t *testing.T) {
	forEachPlan(t, func(t *testing.T, r *rand.Rand, f fleet.Snapshot, p plan.Plan) {
		half := applied(f, p, func() bool { return r.IntN(2) == 0 })
		rest := planFor(half)
		if p.Over == 0 && (rest.Over > 0 || rest.After > rest.Available) {
			t.Errorf("the rest uses %s of %s", rest.After, rest.Available)
		}
		if third := planFor(applied(half, rest, all)); changes(third) > 0 {
			t.Errorf("a third plan has %d changes", changes(third))
		}
	})
}

func TestANewcomerChangesOnlyTheFewThatMakeRoom(t *testing.T) {
	for _, usual := range []time.Duration{time.Second, 20 * time.Second} { // with room to spare, and with none
		b := budget.New(noon, budget.Figures{Used: new(0.0), Remaining: new(86400.0)})
		f := fleet.Snapshot{Reading: b, Decision: budget.Decide(b, budget.Claim{})}
		join := func(s fleet.Schedule) {
			m := fleet.Member{Named: true, Costs: cost.Model{Usual: usual}}
			m.Name, m.Schedule = fmt.Sprintf("x%04d", 9999-len(f.Members)), &s
			f.Members = slices.Insert(f.Members, 0, m)
		}
		for range 500 {
			join(fleet.Schedule{Interval: time.Hour})
		}
		f = applied(f, planFor(f), all)
		for _, s := range []fleet.Schedule{
			{Interval: time.Hour}, {Interval: time.Hour, Start: noon.AddDate(0, 0, 1)}, {Interval: 7 * time.Minute},
			{Interval: 7 * time.Minute}, {Interval: 5 * time.Minute}, {Interval: 24 * time.Hour},
		} {
			join(s)
			p := planFor(f)
			starts := map[fleet.Schedule]bool{}
			for _, it := range p.Items {
				starts[fleet.Schedule{Interval: it.After.Interval, Start: noon.Add(it.After.Phase())}] = true
			}
			if changes(p) > 12 || p.After > p.Available || len(starts) != len(p.Items) {
				t.Errorf("adding %v at %s a run: %d changes, %s a day, %d distinct starts", s, usual, changes(p), p.After, len(starts))
			}
			if f = applied(f, p, all); changes(planFor(f)) > 0 {
				t.Errorf("adding %v at %s a run: a second plan has changes", s, usual)
			}
		}
	}
}

func TestWritesStayWithinTheBudget(t *testing.T) {
	forEachPlan(t, func(t *testing.T, _ *rand.Rand, f fleet.Snapshot, p plan.Plan) {
		w := p.Writes(f.Decision)
		var spent time.Duration
		for _, i := range w.Now {
			if it := p.Items[i]; it.Before.Interval > 15*time.Minute {
				spent += it.NextRun
			}
		}
		switch {
		case len(w.Now)+len(w.Later) != changes(p):
			t.Errorf("%d now and %d later, of %d", len(w.Now), len(w.Later), changes(p))
		case f.Budget.Exhausted && len(w.Later) > 0:
			t.Errorf("%d writes wait in a lockout", len(w.Later))
		case !f.Budget.Exhausted && spent > max(f.Budget.Remaining-f.Reserve, 0):
			t.Errorf("may spend %s of %s, with a reserve of %s", spent, f.Budget.Remaining, f.Reserve)
		}
	})
}
