// Package policy chooses which waiting indexers start now. It does no I/O and reads no clock.
//
// Each tick forecasts the rest of the day and sets a price: how many seconds of waiting it is worth to
// save one second of runtime. The price is zero while the budget is ample. A run is held while that
// pays at the price, either to share its overhead with triggers that are likely to come, or until the
// refill. docs/internals/scheduling.md has a worked example.
//
// Inside the package, lengths of time are seconds in a float64.
package policy

import (
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/traffic"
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
	// AtLeast is the users' figure for the ordinary triggers that a run after a reset serves too.
	AtLeast time.Duration
	// Polled means that only a timer or a sweep asks for the run.
	Polled bool
	traffic.Member
}

// Conditions is the service as the policy sees it.
type Conditions struct {
	Now       time.Time     // on the service's clock
	Budget    budget.Budget // the last reading, under any daily cap
	Committed time.Duration // what runs in flight, anyone's, are expected to add to that reading
	Guessed   time.Duration // the part of that which is for runs whose cost is only a guess
	AtRisk    time.Duration // how much longer those may well last
	Running   int           // our own runs in flight
	Unseen    int           // those of them that have not been seen to begin
	Peers     cost.Peers
	Memory    Memory
}

// Memory is what the policy remembers of the service. It is stored as JSON in the service's record, and
// copied by assignment: its slices are replaced, and never changed in place.
type Memory struct {
	traffic.History
	// Overdue is the runtime that overdue runs have been given in the day that ends at OverdueUntil.
	Overdue      time.Duration `json:"overdue,omitempty"`
	OverdueUntil time.Time     `json:"overdueUntil,omitzero"`

	Forecast Forecast `json:"forecast,omitzero"`
	Line     Line     `json:"line,omitzero"`
}

// Start is the choice of a candidate.
type Start struct {
	Index int
	Cost  time.Duration // the runtime to set aside for it
	// Guessed means that the cost is only a guess. The run may then well last AtRisk longer.
	Guessed bool
	AtRisk  time.Duration
	// Overdue means that it goes first because it has waited for a day.
	Overdue bool
}

func (s *Conditions) quota() float64 { return s.Budget.Quota.Seconds() }

// room is the budget that runs in flight will leave.
func (s *Conditions) room() float64 { return (s.Budget.Remaining - s.Committed).Seconds() }

// untilRefill is the time that is left of the day.
func (s *Conditions) untilRefill() float64 { return min(between(s.Now, s.Budget.End), day) }

// in is the moment so many seconds from now.
func (s *Conditions) in(seconds float64) time.Time { return s.Now.Add(budget.FromSeconds(seconds)) }

// between is the time from one moment to another, and zero if a clock has put them out of order.
func between(from, to time.Time) float64 { return float64(max(0, to.Unix()-from.Unix())) }
