package policy_test

import (
	"slices"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/policy"
	"indexgate/internal/run"
)

// ticked is the situation after a tick for each of the counts of triggers, a minute apart.
func ticked(s policy.Situation, triggers ...int) policy.Situation {
	for _, n := range triggers {
		s.Now = s.Now.Add(time.Minute)
		s.Memory = s.Memory.Observe(policy.Activity{Now: s.Now, Triggers: n})
		_, s.Memory = policy.Tick(s, nil)
	}
	return s
}

// after is an indexer's profile after runs of these lengths, each for one trigger that came at since.
func after(s policy.Situation, p policy.Profile, since time.Time, lengths ...time.Duration) policy.Profile {
	for _, length := range lengths {
		p = s.Memory.Learn(p, policy.Sample{Entry: run.Entry{Start: s.Now, End: s.Now.Add(length)}, Cause: run.Finished, Triggers: 1, Since: since})
	}
	return p
}

func TestASurgesFirstRunsPriceTheRest(t *testing.T) {
	for name, c := range map[string]struct {
		perMinute []int
		surge     bool
	}{
		"a deployment within a minute": {[]int{500}, true},
		"one over an hour":             {slices.Repeat([]int{8}, 60), true},
		"twice the usual pace":         {slices.Repeat([]int{2}, 60), false},
		"a few at once":                {[]int{30}, false},
	} {
		s := ticked(watched(at(3*time.Hour, 1), 1, 0), c.perMinute...)
		during := s.Now.Add(-30 * time.Second)
		dear := after(s, profile(1), during, 330*time.Second)
		for range 95 {
			s.Fleet.Add(dear, s.Now)
		}
		s = ticked(s, 1, 1)
		cost := func(since time.Time) time.Duration {
			return policy.Cost(s, policy.Candidate{Triggers: 1, Since: since, Costs: run.Costs{Usual: 30 * time.Second}, Profile: profile(1)})
		}
		want := 30 * time.Second
		if c.surge {
			want = 315 * time.Second
		}
		if cost(during) != want || cost(s.Now) != 30*time.Second {
			t.Errorf("%s: a trigger of that time costs %s, and a later one %s; want %s and 30s", name, cost(during), cost(s.Now), want)
		}
		if kept := dear.Length == 30; kept != c.surge {
			t.Errorf("%s: the indexer's mean run is now %g s", name, dear.Length)
		}
	}
}

func TestABurstThatComesEveryHourIsNoSurge(t *testing.T) {
	s := at(0, 1)
	s.Fleet.Add(profile(1), s.Now)
	for range 30 {
		s = ticked(ticked(s, slices.Repeat([]int{0}, 59)...), 500)
	}
	if got := after(s, profile(1), s.Now, 90*time.Second); got.Length != 60 {
		t.Errorf("its runs teach nothing: %+v", got)
	}
}

func TestARunOfASurgeLeavesEnoughToReachTheTimeLimit(t *testing.T) {
	s := ticked(watched(at(19*time.Hour, 0.07), 0, 0), 500)
	during := s.Now
	s = ticked(s, 0)
	for name, c := range map[string]struct {
		since    time.Time
		priority budget.Priority
		starts   int
	}{
		"one of the surge": {during, budget.Normal, 0},
		"an urgent one":    {during, budget.Urgent, 1},
		"a later one":      {s.Now, budget.Normal, 1},
	} {
		line := []policy.Candidate{{Triggers: 1, Since: c.since, Priority: c.priority, Costs: run.Costs{Usual: 30 * time.Second}}}
		if got := len(policy.Arrive(s, line)); got != c.starts {
			t.Errorf("%s: %d start with 100 minutes left, want %d", name, got, c.starts)
		}
	}
}

func TestASurgeHoldsBackNoMoreThanATenthOfASmallQuota(t *testing.T) {
	s := at(19*time.Hour, 0.03)
	s.Budget.Quota = 6 * time.Hour
	s = ticked(watched(s, 0, 0), 500)
	if line := fresh(s, 1, policy.Candidate{Costs: run.Costs{Usual: 30 * time.Second}}); len(policy.Arrive(s, line)) != 1 {
		t.Errorf("with 12%% left: %+v", policy.Explain(s, line[0]))
	}
}

func TestOneLongRunCountsForLessThanAHabitOfThem(t *testing.T) {
	s := watched(at(12*time.Hour, 1), 1, 0)
	line := fresh(s, 3, policy.Candidate{})
	line[0].Profile = after(s, policy.Profile{}, s.Now, slices.Repeat([]time.Duration{100 * time.Second}, 10)...)
	line[1].Profile = after(s, policy.Profile{}, s.Now, 150*time.Second)
	line[2].Profile = after(s, policy.Profile{}, s.Now, 30*time.Second)
	for i := range line {
		c := &line[i]
		c.Profile.Triggers, c.Costs.Usual = 1, budget.FromSeconds(c.Profile.Length)
	}
	if got := indexes(policy.Arrive(s, line)); !slices.Equal(got, []int{2, 1, 0}) {
		t.Errorf("the order is %v; want the cheap one, the one with one long run, and the one that is always dear", got)
	}
}

func TestALargeLoadIsAllowedForWeeksLater(t *testing.T) {
	for ago, want := range map[time.Duration]int{25 * day: 0, 35 * day: 1} {
		s := at(21*time.Hour, 0.08)
		s.Memory = s.Memory.Observe(policy.Activity{Now: s.Now.Add(-ago), Longest: budget.SharedRunLimit})
		s = watched(s, 0, 0)
		if got := len(policy.Arrive(s, fresh(s, 1, policy.Candidate{Costs: run.Costs{Usual: 30 * time.Second}}))); got != want {
			t.Errorf("%s after a load, %d start with under two hours left; want %d", ago, got, want)
		}
	}
}
