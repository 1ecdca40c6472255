package policy

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"indexgate/internal/budget"
)

// rank is a run's place in the order of service: by class, then the most urgent, the oldest and the first by name.
type rank struct {
	Class class `json:"class"`
	// Urgency is coarse, so that runs which are alike keep their order as time passes.
	Urgency int    `json:"urgency,omitempty"`
	Since   int64  `json:"since"` // Unix seconds
	Indexer string `json:"indexer"`
}

func (o *offer) rank() rank {
	r := rank{Class: o.class, Since: o.Since.Unix(), Indexer: o.Indexer}
	switch o.class {
	case ordinary, load:
		r.Urgency = int(math.Floor(4 * math.Log2(max(o.urgency(), 1e-9))))
	case timed:
		r.Urgency = int(o.Priority)
	default:
	}
	return r
}

func (r rank) compare(other rank) int {
	if order := cmp.Or(int(r.Class-other.Class), other.Urgency-r.Urgency, cmp.Compare(r.Since, other.Since)); order != 0 {
		return order
	}
	return strings.Compare(r.Indexer, other.Indexer)
}

type rankedOffer struct {
	rank  rank
	offer *offer
}

func ranked(offers []*offer) []rankedOffer {
	line := make([]rankedOffer, len(offers))
	for i, o := range offers {
		line[i] = rankedOffer{o.rank(), o}
	}
	slices.SortFunc(line, func(a, b rankedOffer) int { return a.rank.compare(b.rank) })
	return line
}

// Line is an outline of the runs that waited at the last tick. It lets Explain place one run in the line
// without seeing the others.
type Line struct {
	// Today is of the runs that wait only for others to end, and Later of those that wait for a refill.
	Today marks `json:"today,omitempty"`
	Later marks `json:"later,omitempty"`
}

// mark says that the runs from a rank on are expected to start at a time.
type mark struct {
	From rank  `json:"from"`
	At   int64 `json:"at"` // Unix seconds
}

// marks are in order of rank.
type marks []mark

// add appends a mark if its time is later than the last one's by more than a share of the wait for that.
// This keeps a line of any length to a few dozen marks.
func (m marks) add(from rank, at, now time.Time, share float64) marks {
	last := now.Unix()
	if len(m) > 0 {
		last = m[len(m)-1].At
	}
	if float64(at.Unix()-last) < max(2*minute, share*float64(last-now.Unix())) {
		return m
	}
	return append(m, mark{from, at.Unix()})
}

// at is when a run of the given rank is expected, or the earliest time if that is later.
func (m marks) at(r rank, earliest time.Time) time.Time {
	i := sort.Search(len(m), func(i int) bool { return m[i].From.compare(r) > 0 })
	if i == 0 || m[i-1].At <= earliest.Unix() {
		return earliest
	}
	return time.Unix(m[i-1].At, 0).UTC()
}

// lineUp works out when each held run will start, by filling today and then day after day in order of rank.
// It also returns when the last will start, or zero if none is held.
func (s *Conditions) lineUp(held []*offer) (line Line, last time.Time) {
	var today, later float64 // the runtime ahead in each line
	startsAt := func(at time.Time) time.Time {
		if at.After(last) {
			last = at
		}
		return at
	}
	held = slices.DeleteFunc(held, func(o *offer) bool { // these stand in no line
		switch obstacle := s.obstacle(o); obstacle {
		case moreTriggers, timerStretched:
			startsAt(s.expectedAlone(o, obstacle))
			return true
		default:
			return false
		}
	})
	for _, r := range ranked(held) {
		o := r.offer
		if obstacle := s.obstacle(o); obstacle == none || obstacle == noSlot {
			at := s.in(max(minute, (s.Committed.Seconds()+today)/float64(s.slots())))
			if today += o.length; s.Budget.Limited && today > s.room()-s.keptFrom(o) {
				later += o.length
				at = s.afterRefills(o, later)
			}
			line.Today = line.Today.add(r.rank, startsAt(at), s.Now, 0.5)
			continue
		}
		later += o.length
		line.Later = line.Later.add(r.rank, startsAt(s.afterRefills(o, later)), s.Now, 0.125)
	}
	return line, last
}

// afterRefills is the refill at which a run starts, if it and those ahead of it need so much runtime.
func (s *Conditions) afterRefills(o *offer, runtime float64) time.Time {
	f := &s.Memory.Forecast
	// A refill lets atOnce start. More follows as the reserve shrinks, so that a whole day gets through daily.
	atOnce, daily := s.quota()-max(s.plainReserve(), s.cover()), s.quota()-s.cover()
	if o.class >= load {
		atOnce, daily = min(atOnce, daily-f.Daily), daily-f.Daily
	}
	if o.class > load {
		atOnce = min(atOnce, daily-s.margin())
	}
	least := max(overdueShare*s.quota(), min(o.length, s.Budget.RunLimit().Seconds()), 1) // overdue runs get this in any case
	days := math.Ceil(max(0, runtime-max(atOnce, least)) / max(daily, least))
	return s.refill().Add(budget.FromSeconds(days * day))
}

// refill is when the next one is due, or the next tick if it is late.
func (s *Conditions) refill() time.Time {
	if !s.Budget.End.After(s.Now) {
		return s.in(minute)
	}
	return s.Budget.End
}
