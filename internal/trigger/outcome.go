package trigger

import (
	"errors"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/run"
)

// The errors that a caller can correct.
var (
	ErrUnknown          = errors.New("there is no such trigger")
	ErrForgotten        = errors.New("the trigger ended long ago, and its outcome is no longer kept")
	ErrEnded            = errors.New("the trigger has already ended")
	ErrTooManyCancelled = errors.New("too many of this indexer's triggers were cancelled one by one; cancel them all with POST /queue/cancel")
)

// State is where a trigger stands. The values are public.
type State string

// The states. The last three are final.
const (
	Waiting   State = "waiting"
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Final reports whether the state can no longer change.
func (s State) Final() bool { return s != Waiting && s != Running }

// A set keeps outcomes up to about outcomeBytes, and at least minOutcomes of them.
const (
	outcomeBytes = 2400
	minOutcomes  = 4
)

// Outcome is how some triggers ended.
type Outcome struct {
	// Why is empty for a success.
	Why string      `json:"why,omitempty"`
	Run run.Summary `json:"run,omitzero"`
}

// outcome is an Outcome and the triggers that it belongs to.
type outcome struct {
	Through Cutoff `json:"through"`
	Outcome
}

// size is roughly the outcome's stored length.
func (o outcome) size() int {
	n := 100 + len(o.Why)
	for _, note := range slices.Concat(o.Run.Errors, o.Run.Warnings) {
		n += 24 + len(note.Key) + len(note.Message)
	}
	return n
}

// Failure is an indexer's failed triggers, until a later success, a retry or a cancellation clears them.
type Failure struct {
	At       time.Time       `json:"at"`
	First    Number          `json:"first"`
	Triggers int             `json:"triggers"`
	Why      string          `json:"why"`
	Priority budget.Priority `json:"priority,omitempty"`
	Reset    bool            `json:"reset,omitempty"` // one of them never got its reset
}

// Failure has no Triggers if none stand failed.
func (s *Set) Failure() Failure { return s.data.Failure }

// ClearFailure takes the failed triggers off the list of failures. Each still says that it failed.
func (s *Set) ClearFailure() { s.data.Failure = Failure{} }

// End ends the running triggers, and any waiting ones up to the cutoff, and returns how many that is.
// They fail if the outcome says why, and otherwise succeed.
func (s *Set) End(also Cutoff, o Outcome, at time.Time) int {
	var ended Group
	var through Cutoff
	for id, last := range also.positions() {
		l, before := &s.data.Lanes[id], ended.Count
		last = max(last, l.Taken)
		if s.include(&ended, laneID(id), l.Ended, last, arrivals{}); ended.Count > before {
			through = append(through, numberOf(laneID(id), last))
		}
		if l.Ended, l.Taken, l.Running = last, last, (arrivals{}); last == l.Issued {
			l.Waiting, l.Priority = arrivals{}, budget.Normal
		}
	}
	s.dropSpentTerms()
	if ended.Count == 0 {
		return 0
	}
	s.remember(outcome{through, o})
	switch earlier := s.data.Failure; {
	case o.Why != "" && earlier.Triggers > 0:
		s.data.Failure = Failure{at, ended.First, earlier.Triggers + ended.Count, o.Why, max(ended.Priority, earlier.Priority), ended.Reset || earlier.Reset}
	case o.Why != "":
		s.data.Failure = Failure{at, ended.First, ended.Count, o.Why, ended.Priority, ended.Reset}
	case !earlier.Reset: // a run with no reset does not make up for a reset that failed
		s.ClearFailure()
	}
	return ended.Count
}

// remember adds an outcome, and forgets the oldest that no longer fit.
func (s *Set) remember(o outcome) {
	outcomes, size := append(slices.Clip(s.data.Outcomes), o), 0
	for _, o := range outcomes {
		size += o.size()
	}
	for ; size > outcomeBytes && len(outcomes) > minOutcomes; outcomes = outcomes[1:] {
		for _, n := range outcomes[0].Through {
			l := &s.data.Lanes[n.lane()]
			l.Forgotten = max(l.Forgotten, n.position())
		}
		size -= outcomes[0].size()
	}
	s.data.Outcomes = outcomes
	s.data.Cancelled = s.data.Cancelled.without(func(c span) bool { return c.To <= s.data.Lanes[c.Lane].Forgotten })
}

// Outcomes returns those that are still remembered, newest first.
func (s *Set) Outcomes() []Outcome {
	outcomes := make([]Outcome, 0, len(s.data.Outcomes))
	for _, o := range slices.Backward(s.data.Outcomes) {
		outcomes = append(outcomes, o.Outcome)
	}
	return outcomes
}

// State returns a trigger's state, and its outcome if it has one.
func (s *Set) State(n Number) (State, Outcome, error) {
	l, position := &s.data.Lanes[n.lane()], n.position()
	switch {
	case position == 0 || position > l.Issued:
		return "", Outcome{}, ErrUnknown
	case s.data.Cancelled.has(n.lane(), position):
		return Cancelled, Outcome{}, nil
	case position > l.Taken:
		return Waiting, Outcome{}, nil
	case position > l.Ended:
		return Running, Outcome{}, nil
	}
	i := slices.IndexFunc(s.data.Outcomes, func(o outcome) bool { return o.Through.positions()[n.lane()] >= position })
	switch {
	case i < 0 || position <= l.Forgotten:
		return "", Outcome{}, ErrForgotten
	case s.data.Outcomes[i].Why != "":
		return Failed, s.data.Outcomes[i].Outcome, nil
	}
	return Succeeded, s.data.Outcomes[i].Outcome, nil
}
