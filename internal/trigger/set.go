package trigger

import (
	"time"

	"indexgate/internal/budget"
)

// Set is all the triggers of one indexer. The zero value has none. A copy made by assignment can be
// changed without changing the original.
type Set struct{ data data }

// data is the stored form. No method writes to a slice that it finds here.
type data struct {
	Lanes     [laneCount]lane `json:"lanes"`
	Cancelled spans           `json:"cancelled,omitempty"`
	Terms     []terms         `json:"terms,omitempty"`
	Uploads   uploads         `json:"uploads,omitzero"`
	Stream    stream          `json:"stream,omitzero"`
	Outcomes  []outcome       `json:"outcomes,omitempty"`
	Keys      keys            `json:"keys,omitempty"`
	ResetKeys keys            `json:"resetKeys,omitempty"` // apart, so that ordinary keys cannot push them out
	Failure   Failure         `json:"failure,omitzero"`
}

// Kind is where a trigger comes from, as far as that matters to when it may run.
type Kind int

// The kinds of trigger.
const (
	Ordinary Kind = iota
	Upload        // for a file that may still be being written; it may run a minute later
	CatchUp       // from a timer or a sweep; anyone's run makes it unnecessary
)

// Request describes a new trigger.
type Request struct {
	Kind     Kind
	Priority budget.Priority
	Reset    bool
	Awaited  bool          // someone waits on the result
	Estimate time.Duration // of the run; zero to learn it
	Settle   time.Duration // the quiet time that it asks for
	Key      string        // its idempotency key, if any
	// ResetUnanswered means that the running triggers' reset has been sent, and may have taken effect.
	ResetUnanswered bool
}

// Add issues a trigger. If the request's key has one that still stands, it returns that one and false.
// If that one was cancelled or failed, the new one has a reset only if the first never got its own.
func (s *Set) Add(r Request, now time.Time) (n Number, added bool) {
	known := &s.data.Keys
	if r.Reset {
		known = &s.data.ResetKeys
	}
	limit := keyLimit(r.Reset)
	first, found := known.find(r.Key)
	if found {
		if state, _, err := s.State(first); err == nil && state != Cancelled && state != Failed {
			return first, false
		}
		r.Reset = s.NeedsReset(first)
	}

	id := laneFor(r)
	l := &s.data.Lanes[id]
	if id >= uploadLane && (r.Priority > l.Priority || s.live(id, l.Ended, l.Issued) == 0) {
		l.Priority = r.Priority
	}
	l.Waiting = l.Waiting.join(s.live(id, l.Taken, l.Issued), arrivedAt(now), 1)
	l.Issued++
	if r.Awaited || r.Estimate > 0 {
		s.addTerms(terms{span{id, l.Issued, l.Issued}, r.Awaited, r.Estimate})
	}
	if id == uploadLane {
		s.data.Uploads = s.data.Uploads.add(l.Issued, now)
	} else if r.Settle > 0 {
		s.data.Stream = s.data.Stream.add(r.Settle, now)
	}
	// A key that was cancelled while its reset was unanswered takes its old place, so that the reset is not sent twice.
	wasRunning := found && first.lane() == id && first.position() > l.Ended && first.position() <= l.Taken
	if r.ResetUnanswered && id.resets() && wasRunning && s.live(id, l.Taken, l.Issued) == 1 {
		l.Taken, l.Running, l.Waiting = l.Issued, l.Waiting, arrivals{}
	}
	n = numberOf(id, l.Issued)
	if r.Key != "" {
		*known = known.with(r.Key, n, limit)
	}
	return n, true
}

// Cutoff is a place in each lane. It stands for the triggers up to there, and can be stored.
type Cutoff []Number

type positions [laneCount]uint64

func (c Cutoff) positions() (p positions) {
	for _, n := range c {
		p[n.lane()] = n.position()
	}
	return p
}

func (s *Set) cutoff(last func(laneID, *lane) uint64) (c Cutoff) {
	for id := range laneCount {
		if l := &s.data.Lanes[id]; last(id, l) > l.Ended {
			c = append(c, numberOf(id, last(id, l)))
		}
	}
	return c
}

// Issued counts all the triggers that there have ever been.
func (s *Set) Issued() (n uint64) {
	for id := range laneCount {
		n += s.data.Lanes[id].Issued
	}
	return n
}

// All stands for every trigger so far.
func (s *Set) All() Cutoff { return s.cutoff(func(_ laneID, l *lane) uint64 { return l.Issued }) }

// Servable stands for the triggers that a run beginning now would serve, with or without a reset before it.
func (s *Set) Servable(reset bool, now time.Time) Cutoff {
	return s.cutoff(func(id laneID, _ *lane) uint64 { return s.servable(id, reset, now) })
}

func (s *Set) servable(id laneID, reset bool, now time.Time) uint64 {
	switch l := &s.data.Lanes[id]; {
	case id == uploadLane:
		return s.data.Uploads.due(l.Issued, now)
	case id.resets() && !reset:
		return l.ResetDone
	default:
		return l.Issued
	}
}

// Take hands the waiting triggers up to the cutoff to a run. Later ones wait for the next.
func (s *Set) Take(c Cutoff, now time.Time) {
	for id, through := range c.positions() {
		l := &s.data.Lanes[id]
		if through <= l.Taken {
			continue
		}
		l.Taken, l.Running, l.Waiting = through, l.Waiting, arrivals{}
		if l.Issued > through {
			l.Waiting = arrivedAt(now)
		}
	}
	if s.data.Stream.Since = now; !s.data.Stream.QuietAt.After(now) {
		s.data.Stream = stream{}
	}
}

// ResetDone records that the running triggers have had their reset.
func (s *Set) ResetDone() {
	for id := urgentResetLane; id.resets(); id++ {
		s.data.Lanes[id].ResetDone = max(s.data.Lanes[id].ResetDone, s.data.Lanes[id].Taken)
	}
	s.data.Failure.Reset = false
}

// Release puts the running triggers back in line, ahead of those that came since.
func (s *Set) Release() {
	for id := range laneCount {
		l := &s.data.Lanes[id]
		l.Waiting = l.Waiting.join(s.live(id, l.Taken, l.Issued), l.Running, s.live(id, l.Ended, l.Taken))
		l.Taken, l.Running = l.Ended, arrivals{}
	}
}

// maxCancelledSpans bounds a set. Only triggers cancelled one by one, with live ones between them, add to it.
const maxCancelledSpans = 2000

// Cancel ends a trigger that waits or runs.
func (s *Set) Cancel(n Number) error {
	s.data.Cancelled = s.data.Cancelled.with(span{n.lane(), n.position(), n.position()})
	if s.dropSpentTerms(); len(s.data.Cancelled) > maxCancelledSpans {
		return ErrTooManyCancelled
	}
	return nil
}

// CancelAll cancels every trigger that waits or runs, and returns how many there were. It clears the failure too.
func (s *Set) CancelAll() int {
	open := s.Waiting().Count + s.Running().Count
	for id := range laneCount {
		if l := &s.data.Lanes[id]; l.Issued > l.Ended {
			s.data.Cancelled = s.data.Cancelled.with(span{id, l.Ended + 1, l.Issued})
		}
	}
	s.data.Terms, s.data.Failure = nil, Failure{}
	return open
}

// DropCatchUp forgets the waiting catch-up triggers, once someone else's run has made them unnecessary.
func (s *Set) DropCatchUp() {
	if l := &s.data.Lanes[catchUpLane]; l.Taken == l.Ended {
		*l = lane{Issued: l.Issued, Taken: l.Issued, Ended: l.Issued, Forgotten: l.Issued}
	}
}

// live counts the lane's triggers, after one position and up to another, that were not cancelled.
func (s *Set) live(id laneID, after, through uint64) int {
	if through <= after {
		return 0
	}
	return int(through - after - s.data.Cancelled.count(id, after, through))
}
