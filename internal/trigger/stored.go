package trigger

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"indexgate/internal/budget"
)

// MarshalJSON implements json.Marshaler.
func (s Set) MarshalJSON() ([]byte, error) { return json.Marshal(&s.data) }

// UnmarshalJSON refuses counters that no series of changes could have produced.
func (s *Set) UnmarshalJSON(text []byte) error {
	if err := json.Unmarshal(text, &s.data); err != nil {
		return err
	}
	badLane := func(l lane) bool { return l.Forgotten > l.Ended || l.Ended > l.Taken || l.Taken > l.Issued }
	badSpan := func(c span) bool { return c.Lane < 0 || c.Lane >= laneCount || c.From == 0 || c.From > c.To }
	if slices.ContainsFunc(s.data.Lanes[:], badLane) || slices.ContainsFunc(s.data.Cancelled, badSpan) ||
		slices.ContainsFunc(s.data.Terms, func(t terms) bool { return badSpan(t.span) }) {
		return errors.New("its trigger counters contradict each other")
	}
	return nil
}

// ReadFormat1 reads the triggers from an indexer's record in format 1. That had the fields of a set at
// its top, and kept one awaited trigger and one estimate for each lane.
func (s *Set) ReadFormat1(record []byte) error {
	var old struct {
		Lanes [laneCount]struct {
			Awaited, Estimated uint64
			Estimate           time.Duration
		}
	}
	if err := errors.Join(s.UnmarshalJSON(record), json.Unmarshal(record, &old)); err != nil {
		return err
	}
	for id := range laneCount {
		if n := old.Lanes[id].Awaited; n > 0 {
			s.data.Terms = append(s.data.Terms, terms{span: span{id, n, n}, Awaited: true})
		}
		if n := old.Lanes[id].Estimated; n > 0 {
			s.data.Terms = append(s.data.Terms, terms{span: span{id, n, n}, Estimate: old.Lanes[id].Estimate})
		}
	}
	s.data.Lanes[catchUpLane].Priority = budget.Bulk
	return nil
}
