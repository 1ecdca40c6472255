package trigger

import (
	"time"

	"indexgate/internal/budget"
)

// laneID sorts triggers by what they ask for. The values are stored, and are part of each trigger's id.
type laneID int

const (
	urgentLane laneID = iota
	normalLane
	bulkLane
	urgentResetLane
	normalResetLane
	bulkResetLane
	uploadLane
	catchUpLane
	laneCount
)

func laneFor(r Request) laneID {
	switch {
	case r.Kind == Upload:
		return uploadLane
	case r.Kind == CatchUp:
		return catchUpLane
	case r.Reset:
		return normalResetLane - laneID(r.Priority)
	}
	return normalLane - laneID(r.Priority)
}

func (id laneID) resets() bool { return id >= urgentResetLane && id <= bulkResetLane }

// lane numbers its triggers from 1. Apart from those that were cancelled, they are
//
//	forgotten <= Forgotten < ended <= Ended < running <= Taken < waiting <= Issued
type lane struct {
	Issued    uint64 `json:"issued,omitempty"`
	Taken     uint64 `json:"taken,omitempty"`
	Ended     uint64 `json:"settled,omitempty"`
	Forgotten uint64 `json:"forgotten,omitempty"`
	// ResetDone is the last trigger whose reset has been carried out.
	ResetDone uint64 `json:"resetDone,omitempty"`

	Waiting arrivals `json:"waiting,omitzero"`
	Running arrivals `json:"inFlight,omitzero"`
	// Priority is that of the upload and catch-up lanes, whose number does not give one.
	Priority budget.Priority `json:"priority,omitempty"`
}

// arrivals sums up when some triggers came, in Unix milliseconds on the service's clock.
type arrivals struct {
	First int64 `json:"first"`
	Mean  int64 `json:"mean"`
}

func arrivedAt(t time.Time) arrivals { return arrivals{t.UnixMilli(), t.UnixMilli()} }

// join merges the arrivals of n triggers with those of m others.
func (a arrivals) join(n int, b arrivals, m int) arrivals {
	switch {
	case m == 0:
		return a
	case n == 0:
		return b
	}
	return arrivals{min(a.First, b.First), a.Mean + (b.Mean-a.Mean)*int64(m)/int64(n+m)}
}
