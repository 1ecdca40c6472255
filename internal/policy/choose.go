package policy

import (
	"slices"
	"time"

	"indexgate/internal/traffic"
)

// overdueShare of each day's quota goes to the runs that have waited over a day, oldest first, so that
// nothing waits for ever.
const overdueShare = 0.05

// Tick chooses among all that wait, and returns the memory that Arrive and Explain go by until the next
// tick. It may be called again with the same conditions; only the last memory is kept.
func Tick(s Conditions, fleet *traffic.Fleet, waiting []Candidate) ([]Start, Memory) {
	offers := s.offers(waiting)
	s.promote(offers)
	s.forecast(fleet, offers)
	starts, held := s.serve(offers)
	s.Memory.Line, _ = s.lineUp(held)
	return starts, s.Memory
}

// Arrive chooses among a few candidates, between ticks and without seeing the others.
func Arrive(s Conditions, arrivals []Candidate) []Start {
	starts, _ := s.serve(s.offers(arrivals))
	return starts
}

// Granted returns the memory after a chosen run has really been allowed, in the day that ends at refill.
func (m Memory) Granted(start Start, refill time.Time) Memory {
	if start.Overdue {
		m.Overdue, m.OverdueUntil = m.overdueIn(refill)+start.Cost, refill
	}
	return m
}

func (m *Memory) overdueIn(refill time.Time) time.Duration {
	if !m.OverdueUntil.Equal(refill) {
		return 0
	}
	return m.Overdue
}

func (s *Conditions) offers(candidates []Candidate) []offer {
	offers := make([]offer, len(candidates))
	for i := range candidates {
		offers[i] = s.offer(&candidates[i])
		offers[i].index = i
	}
	return offers
}

// promote puts the oldest overdue run ahead of all but urgent ones. One that no whole day could allow is
// overdue from the first refill, since waiting longer would not help it.
func (s *Conditions) promote(offers []offer) {
	var oldest *offer
	for i := range offers {
		o := &offers[i]
		due := between(o.Since, s.Now) >= day || o.Since.Before(s.Budget.Start) && s.exceedsQuota(o)
		if due && o.class != urgent && (oldest == nil || o.Since.Before(oldest.Since)) {
			oldest = o
		}
	}
	if oldest != nil && s.Budget.Limited && s.Memory.overdueIn(s.Budget.End).Seconds() < overdueShare*s.quota() {
		oldest.class = overdue
	}
}

// serve starts, in order of rank, each offer that has nothing in its way. It returns the others too.
func (s *Conditions) serve(offers []offer) (starts []Start, held []*offer) {
	// Starting a run only adds obstacles, so those that have one already need not be sorted.
	var ready []*offer
	for i := range offers {
		if s.obstacle(&offers[i]) == none {
			ready = append(ready, &offers[i])
		} else {
			held = append(held, &offers[i])
		}
	}
	started := map[string]bool{}
	for _, r := range ranked(ready) {
		if o := s.orItsReset(r.offer, offers); !started[o.Indexer] && s.obstacle(o) == none {
			started[o.Indexer] = true
			starts = append(starts, Start{o.index, o.estimate.Length, o.estimate.Guessed, s.atRisk(o), o.class == overdue})
			s.commit(o)
		} else {
			held = append(held, r.offer)
		}
	}
	return starts, slices.DeleteFunc(held, func(o *offer) bool { return started[o.Indexer] && !o.Reset })
}

// orItsReset returns the indexer's run after a reset, if one of no lower priority may start in place of o.
func (s *Conditions) orItsReset(o *offer, offers []offer) *offer {
	if o.index+1 < len(offers) {
		if next := &offers[o.index+1]; next.Indexer == o.Indexer && next.Reset && next.Priority >= o.Priority && s.obstacle(next) == none {
			return next
		}
	}
	return o
}

func (s *Conditions) commit(o *offer) {
	s.Committed += s.Budget.Within(o.estimate.Length)
	if o.estimate.Guessed {
		s.Guessed, s.AtRisk = s.Guessed+s.Budget.Within(o.estimate.Length), s.AtRisk+s.atRisk(o)
	}
	s.Running++
	s.Unseen++
}
