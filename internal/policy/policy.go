// Package policy chooses which waiting indexers start now. It does no I/O and reads no clock.
//
// Each tick forecasts the rest of the window, and sets the lowest price on runtime at which the budget
// lasts. A waiting run bids the waiting that it would end, for each second that it would cost, and
// starts when its bid reaches the price. Large and bulk runs get what the others will not need.
// docs/scheduling.md has the whole account.
//
// Inside the package, lengths of time are seconds in a float64.
package policy

import (
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/run"
)

const (
	minute = 60.0
	hour   = 60 * minute
	day    = 24 * hour
)

// Candidate is a run that could start now. An indexer offers at most two, an ordinary run and then one
// after a reset, next to each other; the second serves the first's triggers too, so at most one starts.
type Candidate struct {
	Indexer  string
	Priority budget.Priority
	Reset    bool
	Awaited  bool          // someone is waiting on the result
	Triggers int           // how many wait
	Since    time.Time     // when the oldest arrived
	Waited   time.Duration // their summed waiting
	Estimate time.Duration // the user's figure, or zero
	// Weight is how much its waiting counts. Polled means that only a timer or a sweep asks for it, and
	// Every is its timer's interval, or zero.
	Weight  float64
	Polled  bool
	Every   time.Duration
	Costs   run.Costs
	Profile Profile
}

// Situation is the service as the policy sees it.
type Situation struct {
	Now       time.Time     // on the service's clock
	Budget    budget.Budget // the last reading, under any daily cap
	Committed time.Duration // what runs in flight, anyone's, are expected to add to that reading
	Running   int           // our own runs in flight
	Unseen    int           // those of them that have not been seen to begin
	Passes    int           // those of them that follow a reset
	Loads     int           // those of them that carry on from a run that reached the time limit
	Peers     run.Peers
	Fleet     Fleet // only Tick needs it
	Memory    Memory
}

// Start is a choice: the candidate's index, and the runtime to set aside for it.
type Start struct {
	Index int
	Cost  time.Duration
}

func (s *Situation) quota() float64 { return s.Budget.Quota.Seconds() }

// room is the budget that runs in flight will leave.
func (s *Situation) room() float64 { return (s.Budget.Remaining - s.Committed).Seconds() }

// left is the time until the refill.
func (s *Situation) left() float64 { return min(between(s.Now, s.Budget.End), day) }

// between is the time from one moment to another, and zero if a clock has put them out of order.
func between(from, to time.Time) float64 { return float64(max(0, to.Unix()-from.Unix())) }
