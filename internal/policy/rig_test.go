package policy_test

import (
	"fmt"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/policy"
	"indexgate/internal/traffic"
)

const day = budget.Window

var midnight = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

// usual is the costs of an indexer whose runs take 20 seconds, and 10 more for each trigger.
func usual() *cost.Model {
	return &cost.Model{Usual: 30 * time.Second, Longest: time.Minute, Overhead: 20 * time.Second, Served: cost.Served{Runs: 10, Triggers: 10, Seconds: 300}}
}

// service is the policy's conditions, and the fleet that they were learned from.
type service struct {
	policy.Conditions
	members []traffic.Member
	fleet   traffic.Fleet
}

// at is a service with no history, so far into the day and with that share of 24 hours left.
func at(elapsed time.Duration, share float64) service {
	now, left := midnight.Add(elapsed), time.Duration(share*float64(day))
	return service{Now: now, Budget: budget.Budget{
		At: now, Start: midnight, End: midnight.Add(day), Limited: true, Quota: day, Remaining: left, Used: day - left,
	}}
}

// watched adds two days in which so many triggers came in each minute, and others' runs used so much. Half
// the triggers were for 10 busy indexers, and half for 200 quiet ones. It ends with a tick.
func (s service) watched(perMinute int, others time.Duration) service {
	s.members = make([]traffic.Member, 210)
	for i := range s.members {
		s.members[i] = traffic.Member{Costs: usual(), Profile: &traffic.Profile{}}
	}
	s.Peers = cost.Peers{Usual: 30 * time.Second, Rate: cost.Rate{Overhead: 20 * time.Second, PerTrigger: 10 * time.Second}}
	s.Now = s.Now.Add(-2 * day)
	var busy, quiet int
	for range 2 * day / (4 * time.Minute) {
		s.Now = s.Now.Add(4 * time.Minute)
		for range 2 * perMinute {
			busy, quiet = (busy+1)%10, (quiet+1)%200
			s.trigger(busy)
			s.trigger(10 + quiet)
		}
		s.observe(4 * others)
	}
	s.tick(nil)
	return s
}

func (s *service) trigger(i int) { *s.members[i].Profile = s.members[i].Profile.Triggered(s.Now) }

func (s *service) observe(others time.Duration) {
	s.fleet = s.Memory.Survey(s.members, s.Peers, s.Now)
	s.Memory.Observe(traffic.Tick{Now: s.Now, Fleet: &s.fleet, Others: others})
}

func (s *service) tick(line []policy.Candidate) (starts []policy.Start) {
	starts, s.Memory = policy.Tick(s.Conditions, &s.fleet, line)
	return starts
}

// busy and quiet are profiles of a watched fleet.
func (s service) busy() *traffic.Profile { return new(*s.members[0].Profile) }
func (s service) quiet() *traffic.Profile {
	return new(traffic.Profile{}.Triggered(s.Now.Add(-time.Minute)))
}

// line makes n candidates like the given one, whose triggers have just come.
func (s service) line(n int, like policy.Candidate) []policy.Candidate {
	if like.Costs == nil {
		like.Costs = &cost.Model{}
	}
	if like.Profile == nil {
		like.Profile = &traffic.Profile{}
	}
	line := make([]policy.Candidate, n)
	for i := range line {
		line[i] = like
		line[i].Indexer, line[i].Triggers, line[i].Since = fmt.Sprintf("indexer-%04d", i), max(1, like.Triggers), s.Now
	}
	return line
}

func (s service) arrive(line []policy.Candidate) []int {
	return indexes(policy.Arrive(s.Conditions, line))
}

func indexes(starts []policy.Start) (chosen []int) {
	for _, start := range starts {
		chosen = append(chosen, start.Index)
	}
	return chosen
}
