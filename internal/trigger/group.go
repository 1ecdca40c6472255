package trigger

import (
	"time"

	"indexgate/internal/budget"
)

// Group sums up some triggers of one indexer.
type Group struct {
	Count int
	// CatchUps is how many of them are of that kind.
	CatchUps int
	// First is the first in line among those with the highest priority, which is Priority.
	First    Number
	Priority budget.Priority
	Reset    bool // one of them has not had its reset
	Awaited  bool
	Estimate time.Duration // the highest that one of them gave, or zero

	arrivals arrivals
}

// Since is when the oldest arrived.
func (g Group) Since() time.Time { return time.UnixMilli(g.arrivals.First).UTC() }

// Waited sums their waiting until a moment.
func (g Group) Waited(until time.Time) time.Duration {
	return budget.FromSeconds(max(0, float64(until.UnixMilli()-g.arrivals.Mean)/1000) * float64(g.Count))
}

// Waiting sums up the triggers that no run has taken on.
func (s *Set) Waiting() (g Group) {
	for id := range laneCount {
		l := &s.data.Lanes[id]
		s.include(&g, id, l.Taken, l.Issued, l.Waiting)
	}
	return g
}

// Running sums up the triggers that a run has taken on.
func (s *Set) Running() (g Group) {
	for id := range laneCount {
		l := &s.data.Lanes[id]
		s.include(&g, id, l.Ended, l.Taken, l.Running)
	}
	return g
}

// Asking sums up the waiting triggers that ask for an ordinary run now, or those that ask for a reset.
// A reset goes by its own triggers alone, so that an urgent upload does not bring it forward.
func (s *Set) Asking(reset bool, now time.Time) (g Group) {
	for id := range laneCount {
		switch l := &s.data.Lanes[id]; {
		case l.Taken == l.Issued:
		case !reset:
			s.include(&g, id, l.Taken, s.servable(id, false, now), l.Waiting)
		case id.resets():
			s.include(&g, id, max(l.Taken, l.ResetDone), l.Issued, l.Waiting)
		}
	}
	return g
}

func (s *Set) include(g *Group, id laneID, after, through uint64, came arrivals) {
	n := s.live(id, after, through)
	if n == 0 {
		return
	}
	l, priority := &s.data.Lanes[id], budget.Priority(normalLane-id%urgentResetLane)
	if id >= uploadLane {
		priority = l.Priority
	}
	if g.Count == 0 || priority > g.Priority {
		g.First, g.Priority = numberOf(id, s.data.Cancelled.next(id, after)), priority
	}
	if id == catchUpLane {
		g.CatchUps = n
	}
	g.arrivals, g.Count = g.arrivals.join(g.Count, came, n), g.Count+n
	g.Reset = g.Reset || id.resets() && s.live(id, max(after, l.ResetDone), through) > 0
	for _, t := range s.data.Terms {
		if t.Lane == id && s.live(id, max(after, t.From-1), min(through, t.To)) > 0 {
			g.Awaited, g.Estimate = g.Awaited || t.Awaited, max(g.Estimate, t.Estimate)
		}
	}
}

// NeedsReset reports whether the trigger asked for a reset and has not had it.
func (s *Set) NeedsReset(n Number) bool {
	return n.lane().resets() && n.position() > s.data.Lanes[n.lane()].ResetDone
}

// Due reports whether the trigger may run now, as all may but those for unfinished files.
func (s *Set) Due(n Number, now time.Time) bool {
	return n.position() <= s.servable(n.lane(), true, now)
}
