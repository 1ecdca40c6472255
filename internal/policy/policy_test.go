package policy_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/policy"
	"indexgate/internal/run"
)

const day = budget.Window

var midnight = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

// at is a service with no history, so far into the window and with that share of 24 hours left.
func at(elapsed time.Duration, share float64) policy.Situation {
	now, left := midnight.Add(elapsed), time.Duration(share*float64(day))
	return policy.Situation{Now: now, Budget: budget.Budget{
		At: now, Start: midnight, End: midnight.Add(day), Limited: true, Quota: day, Remaining: left, Used: day - left,
	}}
}

// profile is of an indexer that has had so many triggers, and whose runs take half a minute.
func profile(triggers float64) policy.Profile {
	return policy.Profile{Triggers: triggers, At: midnight, Runs: min(triggers, 10), Length: 30, Batch: 1, Shortest: 25}
}

// watched adds two days in which so many triggers came in each minute, from 100 chatty indexers and
// 500 quiet ones, each costing 10 s besides its run's overhead. It ends with a tick.
func watched(s policy.Situation, perMinute int, others time.Duration) policy.Situation {
	for i := range 600 {
		s.Fleet.Add(profile([]float64{100, 1, 1, 1, 1, 1}[i%6]), s.Now)
	}
	for ago := 2 * day; ago >= 0; ago -= 10 * time.Minute {
		s.Memory = s.Memory.Observe(policy.Activity{Now: s.Now.Add(-ago), Triggers: 10 * perMinute, Others: 10 * others})
		_, s.Memory = policy.Tick(s, nil)
	}
	return s
}

func fresh(s policy.Situation, n int, like policy.Candidate) []policy.Candidate {
	line := make([]policy.Candidate, n)
	for i := range line {
		line[i] = like
		line[i].Indexer, line[i].Triggers, line[i].Since = fmt.Sprint("indexer-", i), max(1, like.Triggers), s.Now
	}
	return line
}

func indexes(starts []policy.Start) (chosen []int) {
	for _, start := range starts {
		chosen = append(chosen, start.Index)
	}
	return chosen
}

func TestWithBudgetToSpareEverythingStartsAtOnce(t *testing.T) {
	for elapsed := time.Duration(0); elapsed <= day+time.Hour; elapsed += 59 * time.Minute {
		for name, s := range map[string]policy.Situation{"a first day": at(elapsed, 1), "a calm fleet": watched(at(elapsed, 1), 1, 0)} {
			for _, priority := range []budget.Priority{budget.Bulk, budget.Normal, budget.Urgent} {
				line := fresh(s, 36, policy.Candidate{Priority: priority})
				ticked, _ := policy.Tick(s, line)
				if arrived := policy.Arrive(s, line); len(arrived) != len(line) || len(ticked) != len(line) {
					t.Errorf("%s, %s in: %d and %d of %d %s triggers start", name, elapsed, len(arrived), len(ticked), len(line), priority)
				}
			}
		}
	}
}

func TestOneCandidate(t *testing.T) {
	const starts policy.Hold = -1
	usual := run.Costs{Usual: 30 * time.Second, Longest: time.Minute}
	load := run.Costs{Usual: 30 * time.Second, Longest: budget.SharedRunLimit, Unfinished: true}
	quiet, chatty := policy.Candidate{Costs: usual, Profile: profile(1)}, policy.Candidate{Costs: usual, Profile: profile(100)}
	short, calm, tight := watched(at(12*time.Hour, 0.7), 4, 0), watched(at(12*time.Hour, 0.28), 1, 0), watched(at(12*time.Hour, 0.2), 1, 0)
	spent, unlimited, full := at(12*time.Hour, 0), at(12*time.Hour, 0), at(12*time.Hour, 1)
	spent.Budget.Exhausted, unlimited.Budget.Limited, unlimited.Budget.Quota, full.Running = true, false, 0, 72
	for name, c := range map[string]struct {
		policy.Situation
		policy.Candidate
		want policy.Hold
	}{
		"5% at midday holds an ordinary run":       {at(12*time.Hour, 0.05), quiet, policy.ForBudget},
		"so it does with a forecast":               {watched(at(12*time.Hour, 0.05), 1, 0), quiet, policy.ForBudget},
		"but not an urgent one":                    {at(12*time.Hour, 0.05), policy.Candidate{Priority: budget.Urgent}, starts},
		"a spent budget holds an urgent one":       {spent, policy.Candidate{Priority: budget.Urgent}, policy.ForBudget},
		"an urgent load leaves the reserve":        {at(12*time.Hour, 0.1), policy.Candidate{Priority: budget.Urgent, Costs: load}, policy.ForBudget},
		"the reserve shrinks toward the refill":    {at(day-10*time.Minute, 0.05), quiet, starts},
		"but not for a workflow":                   {at(day-10*time.Minute, 0.05), policy.Candidate{Awaited: true, Costs: usual}, policy.ForBudget},
		"a user's small estimate fits":             {at(12*time.Hour, 0.102), policy.Candidate{Estimate: time.Minute}, starts},
		"a user's large estimate does not":         {at(12*time.Hour, 0.15), policy.Candidate{Estimate: 2 * time.Hour, Costs: usual}, policy.ForBudget},
		"a run is charged only until the refill":   {at(day-10*time.Minute, 0.04), policy.Candidate{Costs: load}, starts},
		"when short, a quiet indexer starts":       {short, quiet, starts},
		"a chatty one gathers":                     {short, chatty, policy.ForMore},
		"until it has enough":                      {short, policy.Candidate{Costs: usual, Profile: profile(100), Triggers: 20, Waited: 100 * time.Hour}, starts},
		"or a workflow waits on it":                {short, policy.Candidate{Costs: usual, Profile: profile(100), Awaited: true}, starts},
		"bulk leaves what the others will need":    {calm, policy.Candidate{Costs: usual, Priority: budget.Bulk}, policy.ForBudget},
		"so does a large load":                     {tight, policy.Candidate{Costs: load}, policy.ForBudget},
		"so does a reset":                          {calm, policy.Candidate{Costs: usual, Reset: true}, policy.ForBudget},
		"unless a workflow waits on it":            {tight, policy.Candidate{Costs: usual, Reset: true, Awaited: true}, starts},
		"others' schedules are left their runtime": {watched(at(12*time.Hour, 0.2), 0, 20*time.Second), quiet, policy.ForBudget},
		"no quota holds nothing":                   {unlimited, policy.Candidate{Costs: load, Priority: budget.Bulk}, starts},
		"a full house is only a matter of turn":    {full, policy.Candidate{Awaited: true}, policy.ForTurn},
		"and has room for an urgent run":           {full, policy.Candidate{Priority: budget.Urgent}, starts},
	} {
		line := fresh(c.Situation, 1, c.Candidate)
		started, wait := len(policy.Arrive(c.Situation, line)) == 1, policy.Explain(c.Situation, line[0])
		if started != (c.want == starts) || wait.Hold != max(c.want, policy.ForTurn) {
			t.Errorf("%s: started %t, with %+v at a price of %g", name, started, wait, c.Memory.Plan.Price)
		}
	}
}

func TestOfTwoRacingWorkflowsOneStartsAndOneIsToldOfTheBudget(t *testing.T) {
	for elapsed := time.Duration(0); elapsed < day; elapsed += 53 * time.Minute {
		s := at(elapsed, 0.16)
		line := fresh(s, 2, policy.Candidate{Awaited: true, Estimate: time.Hour})
		first := policy.Arrive(s, line[:1])
		s.Committed, s.Running = time.Hour, 1
		if len(first) != 1 || len(policy.Arrive(s, line[1:])) != 0 || policy.Explain(s, line[1]).Hold != policy.ForBudget {
			t.Errorf("%s in: the first got %v, and the second %+v", elapsed, first, policy.Explain(s, line[1]))
		}
	}
}

func TestOrder(t *testing.T) {
	s := at(12*time.Hour, 1)
	line := fresh(s, 7, policy.Candidate{})
	line[0].Priority = budget.Bulk
	line[1].Reset = true
	line[2].Profile = profile(100)
	line[4].Awaited = true
	line[5].Priority, line[5].Since = budget.Bulk, s.Now.Add(-day)
	line[6].Priority = budget.Urgent
	if starts, _ := policy.Tick(s, line); !slices.Equal(indexes(starts), []int{6, 5, 4, 3, 2, 1, 0}) {
		t.Errorf("got %v; want urgent, overdue, awaited, quiet, chatty, reset, bulk", indexes(starts))
	}
}

func TestAResetKeepsItsOwnPriority(t *testing.T) {
	for name, c := range map[string]struct {
		share         float64
		upload, reset budget.Priority
		want          int
	}{
		"with budget to spare, one run serves both": {1, budget.Normal, budget.Normal, 1},
		"an upload does not hurry it":               {0.2, budget.Normal, budget.Normal, 0},
		"nor does it slow an urgent upload":         {1, budget.Urgent, budget.Normal, 0},
		"an urgent reset goes first":                {0.05, budget.Normal, budget.Urgent, 1},
	} {
		s := at(12*time.Hour, c.share)
		starts, _ := policy.Tick(s, []policy.Candidate{
			{Indexer: "a", Triggers: 1, Since: s.Now, Priority: c.upload},
			{Indexer: "a", Triggers: 1, Since: s.Now, Priority: c.reset, Reset: true},
		})
		if !slices.Equal(indexes(starts), []int{c.want}) {
			t.Errorf("%s: got %v", name, starts)
		}
	}
}

func TestPassesOfUnknownCostStartOnlyAsManyAsCouldAllReachTheTimeLimit(t *testing.T) {
	s := at(time.Hour, 1)
	guessed := policy.Candidate{Reset: true, Awaited: true, Costs: run.Costs{Usual: time.Second, Longest: time.Second}}
	known := guessed
	known.Costs.AfterReset = time.Second
	if g, k := len(policy.Arrive(s, fresh(s, 50, guessed))), len(policy.Arrive(s, fresh(s, 50, known))); g != 10 || k != 50 {
		t.Errorf("%d of unknown cost and %d of known cost start; want 10 and 50", g, k)
	}
}

func TestOneDaysSpendingByOthersIsNotTakenForAHabit(t *testing.T) {
	s := watched(at(0, 1), 1, 0)
	for elapsed := 10 * time.Minute; elapsed <= day; elapsed += 10 * time.Minute {
		activity := policy.Activity{Now: s.Now.Add(elapsed)}
		if elapsed == 10*time.Hour {
			activity.Others = 23 * time.Hour
		}
		s.Memory = s.Memory.Observe(activity)
	}
	s.Now, s.Budget.Start, s.Budget.End = s.Now.Add(day), s.Budget.End, s.Budget.End.Add(day)
	if _, memory := policy.Tick(s, nil); memory.Plan.Price > 0 || memory.Plan.Others > time.Hour.Seconds() {
		t.Errorf("the plan is %+v", memory.Plan)
	}
}

func TestWhatIsStoredStaysSmall(t *testing.T) {
	s := watched(at(13*time.Hour, 0.4), 7, 13*time.Second)
	s = ticked(s, 900)
	var p policy.Profile
	for i := range 1000 {
		start := midnight.Add(time.Duration(i) * 1234567 * time.Millisecond)
		p = s.Memory.Learn(p, policy.Sample{
			Entry: run.Entry{Start: start, End: start.Add(12345 * time.Millisecond)}, Cause: run.Finished,
			Triggers: 1 + i%7, Since: start.Add(-time.Hour), Waited: time.Hour / 7,
		})
	}
	memory, _ := json.Marshal(s.Memory)
	stored, _ := json.Marshal(p)
	var back policy.Memory
	if err := json.Unmarshal(memory, &back); err != nil || back != s.Memory || len(memory) > 1000 || len(stored) > 200 {
		t.Errorf("%v\n%s\n%s", err, memory, stored)
	}
}

func BenchmarkTick(b *testing.B) {
	s := watched(at(6*time.Hour, 0.7), 4, 0)
	line := fresh(s, 3000, policy.Candidate{})
	for i := range line {
		c := &line[i]
		c.Triggers, c.Waited, c.Since = 1+i%5, time.Duration(i%97)*time.Minute, s.Now.Add(-time.Duration(i%97)*time.Minute)
		c.Profile, c.Costs.Usual = profile(float64(1+i%40)), time.Duration(10+i%50)*time.Second
	}
	for b.Loop() {
		if starts, memory := policy.Tick(s, line); len(starts) == 0 || memory.Plan.Price == 0 {
			b.Fatal("want a tick that sets a price and starts runs")
		}
	}
}
