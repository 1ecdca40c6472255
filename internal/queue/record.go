package queue

import (
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/policy"
	"indexgate/internal/run"
	"indexgate/internal/store"
)

// maxCancelledSpans bounds a record. Only triggers cancelled one by one, with live ones between them, add to it.
const maxCancelledSpans = 2000

// record is all that is stored of one indexer.
type record struct {
	store.Header
	Indexer string    `json:"indexer"`
	Epoch   string    `json:"epoch"`
	Touched time.Time `json:"touched"` // by the last trigger

	Lanes     [laneCount]lane `json:"lanes"`
	Cancelled spans           `json:"cancelled,omitempty"`
	Uploads   uploads         `json:"uploads,omitzero"`
	SweptAt   time.Time       `json:"sweptAt,omitzero"` // the refill that the swept lane's triggers follow
	Outcomes  []outcome       `json:"outcomes,omitempty"`
	Keys      keys            `json:"keys,omitempty"`
	ResetKeys keys            `json:"resetKeys,omitempty"` // apart, so that ordinary keys cannot push them out
	Failure   failure         `json:"failure,omitzero"`

	Work work `json:"work,omitzero"`
	// Turn counts the changes to Work's attempt. Whoever acts on an older turn has been overtaken.
	Turn uint64 `json:"turn,omitempty"`

	// Inspected means that the indexer's status has been read, and Gone that it was last found deleted or disabled.
	Inspected bool           `json:"inspected,omitempty"`
	Gone      bool           `json:"gone,omitempty"`
	Costs     run.Costs      `json:"costs,omitzero"`
	Profile   policy.Profile `json:"profile,omitzero"`
	LastRun   lastRun        `json:"lastRun,omitzero"`
	Used      windowUse      `json:"used,omitzero"`
	Totals    totals         `json:"totals,omitzero"`
}

// work is the effort under way for a record's triggers.
type work struct {
	Attempt run.Attempt `json:"attempt,omitzero"`
	Grant   grant       `json:"grant,omitzero"`
	Run     run.Summary `json:"run,omitzero"` // so far
	// NextLook is the tick before which the indexer is left alone, for the reason in Hold and Why.
	NextLook uint64   `json:"nextLook,omitempty"`
	Hold     api.Hold `json:"hold,omitempty"`
	Why      string   `json:"why,omitempty"`
	Failures int      `json:"failures,omitempty"` // runs in a row that failed
	Errors   int      `json:"errors,omitempty"`   // requests in a row that failed
	// HurriedAt is when a trigger last took the short path.
	HurriedAt time.Time `json:"hurriedAt,omitzero"`
}

// grant is the budget's leave for one run.
type grant struct {
	Tick  uint64        `json:"tick"`
	At    time.Time     `json:"at"`
	Cost  time.Duration `json:"cost"`
	Reset bool          `json:"reset,omitempty"`
}

// lastRun is the newest run that we followed to its end.
type lastRun struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// windowUse is an indexer's runtime in the window that begins at Start, as of the last look.
type windowUse struct {
	Start time.Time     `json:"start"`
	Used  time.Duration `json:"used"`
}

func (r *record) Clone() *record {
	c := *r
	c.Outcomes = slices.Clip(c.Outcomes)
	return &c
}

// live counts the lane's triggers, after one number and up to another, that were not cancelled.
func (r *record) live(id laneID, after, through uint64) int {
	if through <= after {
		return 0
	}
	return int(through - after - r.Cancelled.count(id, after, through))
}

func (r *record) waitingIn(id laneID) int { return r.live(id, r.Lanes[id].Taken, r.Lanes[id].Issued) }

func (r *record) inFlightIn(id laneID) int { return r.live(id, r.Lanes[id].Settled, r.Lanes[id].Taken) }

// waiting counts the triggers that no run has taken on, and inFlight those that one has.
func (r *record) waiting() (n int) {
	for id := range laneCount {
		n += r.waitingIn(id)
	}
	return n
}

func (r *record) inFlight() (n int) {
	for id := range laneCount {
		n += r.inFlightIn(id)
	}
	return n
}

// owesReset reports whether a live trigger up to the given positions still needs its reset.
func (r *record) owesReset(through positions) bool {
	for id := urgentResetLane; id.resets(); id++ {
		if l := &r.Lanes[id]; r.live(id, max(l.Settled, l.ResetDone), through[id]) > 0 {
			return true
		}
	}
	return false
}

func (r *record) issued() (p positions) {
	for id := range p {
		p[id] = r.Lanes[id].Issued
	}
	return p
}

func (r *record) taken() (p positions) {
	for id := range p {
		p[id] = r.Lanes[id].Taken
	}
	return p
}

// servable returns the last trigger of a lane that a run starting now would serve.
func (r *record) servable(id laneID, reset bool, now time.Time) uint64 {
	l := &r.Lanes[id]
	switch {
	case id == uploadLane:
		return r.Uploads.due(l.Issued, now)
	case id.resets() && !reset:
		return l.ResetDone
	}
	return l.Issued
}

// add issues a trigger.
func (r *record) add(id laneID, awaited bool, estimate time.Duration, now time.Time) sequence {
	l := &r.Lanes[id]
	l.Waiting = l.Waiting.join(r.waitingIn(id), arrivedAt(now), 1)
	l.Issued++
	if awaited {
		l.Awaited = l.Issued
	}
	if estimate > 0 && (estimate >= l.Estimate || l.Estimated <= l.Taken || r.Cancelled.has(id, l.Estimated)) {
		l.Estimate, l.Estimated = estimate, l.Issued
	}
	if id == uploadLane {
		r.Uploads = r.Uploads.add(l.Issued, now)
	}
	r.Touched = now.Truncate(time.Second)
	r.Totals.Triggers++
	return sequenceOf(id, l.Issued)
}

// take hands waiting triggers to a run. Only those in seen, which was read before the indexer's
// status, are sure to be older than whatever run comes next.
func (r *record) take(seen *record, g grant) {
	for id := range laneCount {
		l := &r.Lanes[id]
		if through := seen.servable(id, g.Reset, g.At); through > l.Taken {
			l.Taken, l.InFlight, l.Waiting = through, l.Waiting, arrivals{}
			if l.Issued > through {
				l.Waiting = arrivedAt(g.At)
			}
		}
	}
	r.Work.Grant = g
}

// release puts the triggers of a run that did not finish back in line, ahead of those that came since.
func (r *record) release() {
	for id := range laneCount {
		l := &r.Lanes[id]
		l.Waiting = l.Waiting.join(r.waitingIn(id), l.InFlight, r.inFlightIn(id))
		l.Taken, l.InFlight = l.Settled, arrivals{}
	}
	r.Work.Grant, r.Work.Attempt.Reset = grant{}, false
	r.rest()
}

// cancel ends the given triggers, and with the last of them any effort that is not yet in flight.
func (r *record) cancel(s span) {
	r.Cancelled = r.Cancelled.with(s)
	if !r.Work.Attempt.InFlight() {
		r.rest()
	}
}

func (r *record) rest() {
	if r.waiting() == 0 {
		r.Work = work{}
	}
}

// topPriority returns the highest priority among the live triggers that have not ended, up to the given positions.
func (r *record) topPriority(through positions) budget.Priority {
	top := budget.Bulk
	for id := range laneCount {
		if r.live(id, r.Lanes[id].Settled, through[id]) > 0 {
			top = max(top, id.priority())
		}
	}
	return top
}
