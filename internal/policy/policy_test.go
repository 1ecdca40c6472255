package policy_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/policy"
	"indexgate/internal/run"
	"indexgate/internal/traffic"
)

type (
	candidate = policy.Candidate
	member    = traffic.Member
)

func TestWithBudgetToSpareEverythingStartsAtOnce(t *testing.T) {
	for elapsed := time.Duration(0); elapsed <= day+time.Hour; elapsed += 295 * time.Minute {
		for name, s := range map[string]service{"a first day": at(elapsed, 1), "a calm fleet": at(elapsed, 1).watched(1, 0)} {
			for _, priority := range []budget.Priority{budget.Bulk, budget.Normal, budget.Urgent} {
				line := s.line(36, candidate{Priority: priority})
				if arrived, ticked := s.arrive(line), s.tick(line); len(arrived) != len(line) || len(ticked) != len(line) {
					t.Errorf("%s, %s in: %d and %d of %d %s triggers start", name, elapsed, len(arrived), len(ticked), len(line), priority)
				}
			}
		}
	}
}

func TestOneCandidate(t *testing.T) {
	const starts policy.Hold = -1
	short, calm, tight := at(12*time.Hour, 0.7).watched(4, 0), at(12*time.Hour, 0.33).watched(1, 0), at(12*time.Hour, 0.2).watched(1, 0)
	spent, unlimited, full := at(12*time.Hour, 0), at(12*time.Hour, 0), at(12*time.Hour, 1)
	spent.Budget.Exhausted, unlimited.Budget.Limited, unlimited.Budget.Quota, full.Running = true, false, 0, 72
	quiet, busy := member{Costs: usual(), Profile: short.quiet()}, member{Costs: usual(), Profile: short.busy()}
	load := member{Costs: &cost.Model{Usual: 30 * time.Second, Longest: budget.SharedRunLimit, Unfinished: true}}
	measured := member{Costs: &cost.Model{Usual: 30 * time.Second, AfterReset: time.Minute}}
	for name, c := range map[string]struct {
		service
		candidate
		want policy.Hold
	}{
		"5% at midday holds an ordinary run":       {at(12*time.Hour, 0.05), candidate{Member: quiet}, policy.ForBudget},
		"so it does with a forecast":               {at(12*time.Hour, 0.05).watched(1, 0), candidate{Member: quiet}, policy.ForBudget},
		"but not an urgent one":                    {at(12*time.Hour, 0.05), candidate{Priority: budget.Urgent}, starts},
		"it leaves a little if we priced it":       {at(12*time.Hour, 0.001), candidate{Priority: budget.Urgent, Member: quiet}, policy.ForBudget},
		"and nothing if the user did":              {at(12*time.Hour, 0.001), candidate{Priority: budget.Urgent, Member: quiet, Estimate: time.Minute}, starts},
		"an urgent timer leaves the reserve":       {at(12*time.Hour, 0.05), candidate{Priority: budget.Urgent, Polled: true, Every: time.Hour}, policy.ForBudget},
		"a spent budget holds an urgent one":       {spent, candidate{Priority: budget.Urgent}, policy.ForBudget},
		"an urgent load leaves the reserve":        {at(12*time.Hour, 0.1), candidate{Priority: budget.Urgent, Member: load}, policy.ForBudget},
		"the reserve shrinks toward the refill":    {at(day-10*time.Minute, 0.05), candidate{Member: quiet}, starts},
		"but not for a workflow":                   {at(day-10*time.Minute, 0.05), candidate{Awaited: true, Member: quiet}, policy.ForBudget},
		"a user's small estimate fits":             {at(12*time.Hour, 0.102), candidate{Estimate: time.Minute}, starts},
		"a user's large estimate does not":         {at(12*time.Hour, 0.15), candidate{Estimate: 2 * time.Hour, Member: quiet}, policy.ForBudget},
		"a run is charged only until the refill":   {at(day-10*time.Minute, 0.04), candidate{Member: load}, starts},
		"when short, a quiet indexer starts":       {short, candidate{Member: quiet}, starts},
		"a busy one gathers":                       {short, candidate{Member: busy}, policy.ForMore},
		"until it has enough":                      {short, candidate{Member: busy, Triggers: 20, Waited: 100 * time.Hour}, starts},
		"or a workflow waits on it":                {short, candidate{Member: busy, Awaited: true}, starts},
		"a sweep has nothing to gather":            {short, candidate{Member: busy, Polled: true}, starts},
		"bulk leaves what the others will need":    {calm, candidate{Member: quiet, Priority: budget.Bulk}, policy.ForBudget},
		"so does a large load":                     {tight, candidate{Member: load}, policy.ForBudget},
		"so does a reset":                          {calm, candidate{Member: measured, Reset: true}, policy.ForBudget},
		"unless a workflow waits on it":            {tight, candidate{Member: measured, Reset: true, Awaited: true}, starts},
		"others' schedules are left their runtime": {at(12*time.Hour, 0.2).watched(0, 20*time.Second), candidate{Member: quiet}, policy.ForBudget},
		"no quota holds nothing":                   {unlimited, candidate{Member: load, Priority: budget.Bulk}, starts},
		"with every slot taken it waits its turn":  {full, candidate{Awaited: true}, policy.ForTurn},
		"but there is room for an urgent run":      {full, candidate{Priority: budget.Urgent}, starts},
	} {
		line := c.line(1, c.candidate)
		started, wait := len(c.arrive(line)) == 1, c.Explain(&line[0])
		if started != (c.want == starts) || wait.Hold != max(c.want, policy.ForTurn) {
			t.Errorf("%s: started %t, with %+v at a price of %g", name, started, wait, c.Memory.Forecast.Price)
		}
	}
}

func TestThePriceRisesBeforeTheBudgetIsShort(t *testing.T) {
	s := at(12*time.Hour, 1).watched(1, 0)
	var prices []float64
	for _, times := range []float64{2, 1.1, 1, 0.9, 0.6} { // what the rest of the day needs
		s.Budget.Remaining = budget.FromSeconds(times*s.Memory.Forecast.Arrivals) + 45*time.Minute
		s.tick(nil)
		prices = append(prices, s.Memory.Forecast.Price)
	}
	if prices[0] != 0 || prices[1] == 0 || !slices.IsSorted(prices) {
		t.Errorf("the prices are %v; want none with twice enough, some with just enough, and more with less", prices)
	}
}

func TestAWeightShortensTheGathering(t *testing.T) {
	s := at(12*time.Hour, 0.7).watched(4, 0)
	wait := func(weight float64) time.Duration {
		return s.Explain(&s.line(1, candidate{Weight: weight, Costs: usual(), Profile: s.busy()})[0]).ExpectedAt.Sub(s.Now)
	}
	if plain, heavy := wait(0), wait(4); plain != wait(1) || heavy > plain/2 {
		t.Errorf("it gathers for %s, and for %s at a weight of 4", plain, heavy)
	}
}

func TestOfTwoRacingWorkflowsOneStartsAndOneIsToldOfTheBudget(t *testing.T) {
	for elapsed := time.Duration(0); elapsed < day; elapsed += 53 * time.Minute {
		s := at(elapsed, 0.16)
		line := s.line(2, candidate{Awaited: true, Estimate: time.Hour})
		first := s.arrive(line[:1])
		s.Committed, s.Running = time.Hour, 1
		if len(first) != 1 || len(s.arrive(line[1:])) != 0 || s.Explain(&line[1]).Hold != policy.ForBudget {
			t.Errorf("%s in: the first got %v, and the second %+v", elapsed, first, s.Explain(&line[1]))
		}
	}
}

func TestOrder(t *testing.T) {
	s := at(12*time.Hour, 1).watched(1, 0)
	line := s.line(8, candidate{})
	line[0].Priority = budget.Bulk
	line[1].Reset = true
	line[2].Polled, line[2].Every = true, time.Hour
	line[3].Profile = s.busy()
	line[5].Awaited = true
	line[6].Priority, line[6].Since = budget.Bulk, s.Now.Add(-day)
	line[7].Priority = budget.Urgent
	if got := indexes(s.tick(line)); !slices.Equal(got, []int{7, 6, 5, 4, 3, 2, 1, 0}) {
		t.Errorf("got %v; want urgent, overdue, awaited, quiet, busy, timer, reset, bulk", got)
	}
}

func TestTheAllowanceForOverdueRunsIsSpentOnlyByGrants(t *testing.T) {
	s := at(12*time.Hour, 0.3)
	line := s.line(1, candidate{Priority: budget.Bulk, Estimate: 2 * time.Hour})
	line[0].Since = s.Now.Add(-2 * day)
	var starts []policy.Start
	for range 30 { // as while the queue is paused
		if starts = s.tick(line); len(starts) != 1 || !starts[0].Overdue {
			t.Fatalf("got %+v", starts)
		}
	}
	if s.Memory = s.Memory.Granted(starts[0], s.Budget.End); len(s.tick(line)) != 0 {
		t.Error("two hours did not use up the day's allowance")
	}
	s.Now, s.Budget.Start, s.Budget.End = s.Now.Add(day), s.Budget.End, s.Budget.End.Add(day)
	if len(s.tick(line)) != 1 {
		t.Error("the next day has no allowance")
	}
}

func TestAResetKeepsItsOwnPriority(t *testing.T) {
	for name, c := range map[string]struct {
		share         float64
		upload, reset budget.Priority
		want          int
	}{
		"with budget to spare, one run serves both": {1, budget.Normal, budget.Normal, 1},
		"an upload does not speed it up":            {0.2, budget.Normal, budget.Normal, 0},
		"nor does it slow an urgent upload":         {1, budget.Urgent, budget.Normal, 0},
		"an urgent reset goes first":                {0.05, budget.Normal, budget.Urgent, 1},
	} {
		s := at(12*time.Hour, c.share)
		line := s.line(2, candidate{Priority: c.upload, Costs: &cost.Model{AfterReset: 10 * time.Minute}})
		line[1].Indexer, line[1].Priority, line[1].Reset = line[0].Indexer, c.reset, true
		if got := indexes(s.tick(line)); !slices.Equal(got, []int{c.want}) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAResetCostsAtLeastWhatItsOrdinaryTriggersWereSaidToCost(t *testing.T) {
	s := at(12*time.Hour, 1)
	s.Peers.FullPass = 10 * time.Minute
	for name, c := range map[string]struct{ estimate, atLeast, want time.Duration }{
		"priced by its peers":   {0, 30 * time.Minute, 30 * time.Minute},
		"whose passes are long": {0, time.Minute, 10 * time.Minute},
		"priced by its user":    {2 * time.Minute, 30 * time.Minute, 30 * time.Minute},
	} {
		if got := s.Cost(&s.line(1, candidate{Reset: true, Estimate: c.estimate, AtLeast: c.atLeast})[0]); got != c.want {
			t.Errorf("%s: it costs %s; want %s", name, got, c.want)
		}
	}
}

func TestFullPassesOfUnknownCostStartOnlyAsManyAsCouldAllReachTheTimeLimit(t *testing.T) {
	guessed, known := cost.Model{Usual: time.Second, Indexed: 1}, cost.Model{Usual: time.Second, AfterReset: time.Second}
	for name, c := range map[string]struct {
		costs   cost.Model
		capOnly bool
		want    int
	}{
		"of known cost":                      {known, false, 50},
		"with no evidence at all":            {cost.Model{}, false, 10},
		"of guessed cost":                    {guessed, false, 10},
		"where a run may last the whole day": {guessed, true, 1},
	} {
		s := at(time.Hour, 1)
		s.Budget.CapOnly = c.capOnly
		line := s.line(50, candidate{Reset: true, Awaited: true, Costs: &c.costs})
		starts := policy.Arrive(s.Conditions, line)
		for _, start := range starts {
			if s.Committed += start.Cost; start.Guessed {
				s.Guessed, s.AtRisk = s.Guessed+start.Cost, s.AtRisk+start.AtRisk
			}
		}
		if more := s.arrive(line[49:]); len(starts) != c.want || c.want < 50 && (len(more) > 0 || s.Explain(&line[49]).Hold != policy.ForTurn) {
			t.Errorf("%s: %d start, and then %d more; want %d, and the rest to wait their turn", name, len(starts), len(more), c.want)
		}
	}
}

func TestTimersStretchByTheirWeights(t *testing.T) {
	s := at(0, 1)
	for i := range 90 { // three times the quota
		s.members = append(s.members, member{Weight: float64(1 + i%2), Every: 15 * time.Minute, Costs: usual(), Profile: &traffic.Profile{}})
	}
	s.Peers.Rate.PerTrigger = 10 * time.Second
	s.observe(0)
	s.tick(nil)
	var asked float64
	for _, m := range s.members {
		c := &s.line(1, candidate{Polled: true, Member: m})[0]
		interval := m.Every + s.Explain(c).ExpectedAt.Sub(s.Now)
		if asked += 30 * day.Seconds() / interval.Seconds(); (time.Duration(m.Weight)*interval - 75*time.Minute).Abs() > 2*time.Minute {
			t.Fatalf("at a weight of %g the interval is %s; want 75 minutes over the weight", m.Weight, interval)
		}
	}
	if share := asked / day.Seconds(); share < 0.88 || share > 0.92 {
		t.Errorf("the stretched timers ask for %.2f of the quota; want all but the reserve", share)
	}
}

func TestTheOutlookCountsWhatWaitsAndSaysWhenItClears(t *testing.T) {
	s := at(day-time.Hour, 0.08).watched(0, 0)
	if got := s.Outlook(nil); got != (policy.Outlook{Reserve: 45 * time.Minute}) {
		t.Errorf("an hour before the refill, with nothing to do: %+v", got)
	}
	s.Committed = 10 * time.Minute
	got := s.Outlook(s.line(100, candidate{Estimate: 30 * time.Minute}))
	if got.Expected != 50*time.Hour+10*time.Minute || !got.RunsOutAt.Equal(s.Now) || !got.ClearsAt.Equal(midnight.Add(3*day)) {
		t.Errorf("with 50 hours waiting: %+v", got)
	}
}

func TestWhatIsStoredStaysSmall(t *testing.T) {
	s := at(13*time.Hour, 0.4).watched(4, 13*time.Second)
	s.tick(s.line(3000, candidate{Estimate: 2 * time.Hour}))
	costs, profile := cost.Model{}, traffic.Profile{}
	for i := range 1000 {
		start := midnight.Add(time.Duration(i*i) * 1234 * time.Millisecond)
		costs, profile = s.Memory.Learn(costs, profile.Triggered(start), traffic.Sample{
			Entry: run.Entry{Start: start, End: start.Add(12345 * time.Millisecond)}, Cause: run.Finished,
			Triggers: 1 + i%7, Since: start.Add(-time.Hour), Waited: time.Hour / 7,
		}, s.Peers)
	}
	memory, _ := json.Marshal(s.Memory)
	stored, _ := json.Marshal(profile)
	var back policy.Memory
	if err := json.Unmarshal(memory, &back); err != nil || !reflect.DeepEqual(back, s.Memory) || len(memory) > 5000 || len(stored) > 200 {
		t.Errorf("%v\n%s\n%s", err, memory, stored)
	}
}

func BenchmarkTick(b *testing.B) {
	s := at(6*time.Hour, 0.7).watched(4, 0)
	line := s.line(3000, candidate{})
	members := make([]member, len(line))
	for i := range line {
		c := &line[i]
		c.Triggers, c.Waited, c.Since = 1+i%5, time.Duration(i%97)*time.Minute, s.Now.Add(-time.Duration(i%97)*time.Minute)
		if c.Member = s.members[i%len(s.members)]; i%10 == 0 { // so that some are worth starting at any price
			c.Profile = s.quiet()
		}
		members[i] = c.Member
	}
	for b.Loop() {
		fleet := s.Memory.Survey(members, s.Peers, s.Now)
		if starts, memory := policy.Tick(s.Conditions, &fleet, line); len(starts) == 0 || memory.Forecast.Price == 0 {
			b.Fatal("want a tick that sets a price and starts runs")
		}
	}
}
