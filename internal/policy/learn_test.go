package policy_test

import (
	"slices"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/run"
	"indexgate/internal/traffic"
)

// deploy makes a tick for each of the counts, a minute apart, and before it triggers so many new indexers.
func (s service) deploy(perMinute ...int) service {
	s.members = slices.Clip(s.members)
	for _, n := range perMinute {
		s.Now = s.Now.Add(time.Minute)
		for range n {
			s.members = append(s.members, member{Costs: usual(), Profile: new(traffic.Profile{}.Triggered(s.Now))})
		}
		s.observe(0)
	}
	s.tick(nil)
	return s
}

// ran has a member learn of a run, which was estimated at 30 seconds, for one trigger that came at since.
func (s service) ran(m member, since time.Time, length time.Duration) {
	*m.Costs, *m.Profile = s.Memory.Learn(*m.Costs, *m.Profile, traffic.Sample{
		Entry: run.Entry{Start: s.Now, End: s.Now.Add(length)}, Cause: run.Finished, Estimate: 30 * time.Second, Triggers: 1, Since: since,
	}, s.Peers)
}

// costlySurge is a deployment whose first 95 runs took 330 seconds. It returns a moment within it.
func (s service) costlySurge(perMinute ...int) (service, time.Time) {
	s = s.deploy(perMinute...)
	during := s.Now.Add(-30 * time.Second)
	for _, m := range s.members[:95] {
		s.ran(m, during, 330*time.Second)
	}
	return s.deploy(0, 0), during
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
		s, during := at(3*time.Hour, 1).watched(1, 0).costlySurge(c.perMinute...)
		cost := func(since time.Time) time.Duration {
			return s.Cost(&candidate{Triggers: 1, Since: since, Costs: usual()})
		}
		want := 30 * time.Second
		if c.surge {
			want = 315 * time.Second
		}
		if cost(during) != want || cost(s.Now) != 30*time.Second {
			t.Errorf("%s: a trigger of that time costs %s, and a later one %s; want %s and 30s", name, cost(during), cost(s.Now), want)
		}
		if served := s.members[0].Costs.Served; (served == usual().Served) != c.surge {
			t.Errorf("%s: the indexer's usual runs are now %+v", name, served)
		}
	}
}

func TestABurstThatComesEveryHourIsNoSurge(t *testing.T) {
	s := at(0, 1).deploy(100)
	for range 30 {
		s = s.deploy(make([]int, 59)...)
		s.Now = s.Now.Add(time.Minute)
		for i := range s.members {
			s.trigger(i)
		}
		s.observe(0)
	}
	if s.ran(s.members[0], s.Now, 90*time.Second); s.members[0].Costs.Served == usual().Served {
		t.Error("its runs teach nothing")
	}
}

func TestARunOfACostlySurgeLeavesEnoughToReachTheTimeLimit(t *testing.T) {
	s, during := at(19*time.Hour, 0.07).watched(0, 0).costlySurge(500)
	s.Memory.Forecast.Price = 0
	for name, c := range map[string]struct {
		since    time.Time
		priority budget.Priority
		starts   int
	}{
		"one of the surge": {during, budget.Normal, 0},
		"an urgent one":    {during, budget.Urgent, 1},
		"a later one":      {s.Now, budget.Normal, 1},
	} {
		line := s.line(1, candidate{Priority: c.priority, Costs: usual()})
		if line[0].Since = c.since; len(s.arrive(line)) != c.starts {
			t.Errorf("%s, with 100 minutes left: %+v; want %d to start", name, s.Explain(&line[0]), c.starts)
		}
	}
}

func TestASurgeHoldsBackNoMoreThanATenthOfASmallQuota(t *testing.T) {
	s := at(19*time.Hour, 0.03)
	s.Budget.Quota = 6 * time.Hour
	s, during := s.watched(0, 0).costlySurge(500)
	s.Memory.Forecast.Price = 0
	line := s.line(1, candidate{Costs: usual()})
	if line[0].Since = during; len(s.arrive(line)) != 1 {
		t.Errorf("with 12%% left: %+v", s.Explain(&line[0]))
	}
}

func TestOneLongRunCountsForLessThanAHabitOfThem(t *testing.T) {
	s := at(12*time.Hour, 1).watched(1, 0)
	line := s.line(3, candidate{})
	for i, lengths := range [][]int{slices.Repeat([]int{100}, 10), {150}, {30}} {
		line[i].Member = member{Costs: &cost.Model{Overhead: 20 * time.Second}, Profile: s.quiet()}
		for _, seconds := range lengths {
			s.ran(line[i].Member, s.Now, time.Duration(seconds)*time.Second)
		}
	}
	if got := s.arrive(line); !slices.Equal(got, []int{2, 1, 0}) {
		t.Errorf("the order is %v; want the cheap one, the one with one long run, and the one that is always dear", got)
	}
}

func TestTheReserveAllowsForTheLongestSurpriseOfTheLastDays(t *testing.T) {
	for ago, want := range map[time.Duration]int{2 * day: 0, 10 * day: 1} {
		s := at(21*time.Hour, 0.08).watched(0, 0)
		*s.members[0].Profile = traffic.Profile{}.Triggered(s.Now.Add(-ago))
		s.ran(s.members[0], s.Now, budget.SharedRunLimit)
		s = s.deploy(0)
		if got := len(s.arrive(s.line(1, candidate{Costs: usual()}))); got != want {
			t.Errorf("%s after a two-hour run, %d start with under two hours left; want %d", ago, got, want)
		}
	}
}

func TestOneDaysSpendingByOthersIsNotTakenForAHabit(t *testing.T) {
	s := at(0, 1).watched(0, 0)
	for s.Now.Before(s.Budget.End) {
		if s.Now = s.Now.Add(10 * time.Minute); s.Now.Equal(midnight.Add(10 * time.Hour)) {
			s.observe(23 * time.Hour)
		}
		s.observe(0)
	}
	s.Budget.Start, s.Budget.End = s.Budget.End, s.Budget.End.Add(day)
	if s.tick(nil); s.Memory.Forecast.Others > time.Hour.Seconds() {
		t.Errorf("the forecast is %+v", s.Memory.Forecast)
	}
}

func TestARunWaitsForTheEndOfABurstOnlyWhereTriggersComeInBursts(t *testing.T) {
	for name, c := range map[string]struct {
		gaps  []int // between one day's triggers, in seconds
		price float64
		want  time.Duration
	}{
		"in bursts, with budget to spare": {[]int{40, 100, 40, 100}, 0, 0},
		"in bursts, on a tight day":       {[]int{40, 100, 40, 100}, 200, 2 * time.Minute},
		"in quicker bursts":               {[]int{40, 10, 40, 10}, 200, time.Minute},
		"one at a time":                   {[]int{3600, 7200, 3600, 7200}, 200, 0},
	} {
		s := at(0, 1).watched(0, 0)
		for _, m := range s.members {
			for _, began := range []time.Time{midnight.Add(-2 * day), midnight.Add(-day)} {
				*m.Profile = m.Profile.Triggered(began)
				for _, gap := range c.gaps {
					*m.Profile = m.Profile.Triggered(m.Profile.At.Add(time.Duration(gap) * time.Second))
				}
			}
		}
		s.trigger(0)
		s = s.deploy(0)
		s.Now, s.Memory.Forecast.Price = midnight, c.price
		var got time.Duration
		if until := s.GatheringUntil(&s.line(1, candidate{Member: s.members[0]})[0]); !until.IsZero() {
			got = until.Sub(s.Now)
		}
		if got != c.want {
			t.Errorf("%s: it waits for %s of silence; want %s (%+v)", name, got, c.want, s.Memory.Habits)
		}
	}
}
