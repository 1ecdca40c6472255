package policy_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/policy"
	"indexgate/internal/run"
	"indexgate/internal/traffic"
)

func oneOf[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

func upTo(r *rand.Rand, most time.Duration) time.Duration {
	return oneOf(r, 0, time.Duration(r.Int64N(int64(most)/100+1)), time.Duration(r.Int64N(int64(most)+1)))
}

func anyLine(r *rand.Rand, now time.Time, learned member) (line []policy.Candidate) {
	for i := range r.IntN(12) {
		for _, reset := range oneOf(r, []bool{false}, []bool{false}, []bool{true}, []bool{false, true}) {
			line = append(line, policy.Candidate{
				Indexer: fmt.Sprint(i), Priority: budget.Priority(r.IntN(3) - 1), Reset: reset, Awaited: r.IntN(4) == 0,
				Triggers: oneOf(r, 1, 3, 100000), Since: now.Add(-upTo(r, 3*day)), Waited: upTo(r, 9*day), Estimate: upTo(r, day),
				Polled: r.IntN(4) == 0,
				Weight: oneOf(r, 0, 0.01, 1, 1000), Every: upTo(r, day),
				Costs:   oneOf(r, learned.Costs, &cost.Model{Usual: upTo(r, budget.SharedRunLimit), Unfinished: r.IntN(9) == 0}),
				Profile: oneOf(r, &traffic.Profile{}, &traffic.Profile{Triggers: 1e6, At: midnight}, learned.Profile),
			})
		}
	}
	return line
}

// Whatever the clock, the budget and the line do, the rule holds and every answer makes sense.
func TestAnySeriesOfTicks(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		s, learned := at(0, 1), member{Costs: &cost.Model{}, Profile: &traffic.Profile{}}
		for range 150 {
			s.Now = s.Now.Add(oneOf(r, 0, time.Millisecond, time.Minute, 50*time.Minute, 50*time.Minute, -time.Minute, 30*time.Hour))
			quota, start := oneOf(r, time.Second, time.Hour, 6*time.Hour, day), s.Now.Add(-upTo(r, time.Hour)).Truncate(day)
			s.Budget = budget.Budget{At: s.Now, Start: start, End: start.Add(day)}
			if r.IntN(9) > 0 {
				s.Budget.Limited, s.Budget.Quota, s.Budget.Remaining = true, quota, quota-upTo(r, quota)
			}
			s.Committed, s.Running = upTo(r, quota), oneOf(r, 0, 0, 5, 200)
			*learned.Costs, *learned.Profile = s.Memory.Learn(*learned.Costs, learned.Profile.Triggered(s.Now), traffic.Sample{
				Entry: run.Entry{Start: s.Now, End: s.Now.Add(upTo(r, budget.SharedRunLimit))}, Cause: run.Finished,
				Triggers: oneOf(r, 1, 3, 100000), Since: s.Now.Add(-upTo(r, day)), Large: r.IntN(9) == 0,
			}, s.Peers)
			line := anyLine(r, s.Now, learned)
			s.members = nil
			for _, c := range line {
				s.members = append(s.members, c.Member)
			}
			s.observe(upTo(r, time.Hour))
			starts := s.tick(line)
			if _, err := json.Marshal([]any{s.Memory, learned}); err != nil { // as with NaN
				t.Fatalf("seed %d: %v", seed, err)
			}
			checkStarts(t, s, line, starts)
			checkStarts(t, s, line, policy.Arrive(s.Conditions, line))
			for _, c := range line {
				wait := s.Explain(&c)
				if wait.Why == "" || !wait.ExpectedAt.After(s.Now) || c.Awaited && wait.Hold == policy.ForMore || !s.Budget.Limited && wait.Hold != policy.ForTurn {
					t.Fatalf("seed %d: %+v is told %+v", seed, c, wait)
				}
			}
		}
	}
}

func checkStarts(t *testing.T, s service, line []policy.Candidate, starts []policy.Start) {
	t.Helper()
	started := map[string]bool{}
	for _, start := range starts {
		c := line[start.Index]
		if started[c.Indexer] || c.Estimate > 0 && start.Cost != cost.Bound(c.Estimate, s.Budget.RunLimit()) {
			t.Fatalf("%+v starts twice, or at another cost than the user's: %+v", c, starts)
		}
		started[c.Indexer] = true
		claim := budget.Claim{Committed: s.Committed, Estimated: s.Budget.Within(start.Cost)}
		if c.Priority != budget.Urgent {
			claim.Reserve = min(s.Budget.Quota/10, 10*time.Minute) // the least that it shrinks to
		}
		// The one exception: a run that no window could allow, once it has waited through a refill.
		excused := start.Cost > s.Budget.Quota/2 && c.Since.Before(s.Budget.Start) && s.Budget.Remaining-s.Committed > s.Budget.Quota/2
		if !budget.Decide(s.Budget, claim).Allowed && !excused {
			t.Fatalf("%+v breaks the rule: %+v against %+v", c, claim, s.Budget)
		}
		s.Committed += claim.Estimated
	}
}
