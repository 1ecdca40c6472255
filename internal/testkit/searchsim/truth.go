package searchsim

import (
	"slices"
	"time"
)

// The statuses of history entries, and the modes of runs.
const (
	StatusInProgress       = "inProgress"
	StatusSuccess          = "success"
	StatusTransientFailure = "transientFailure"
	StatusReset            = "reset"

	ModeAllDocs   = "indexingAllDocs"
	ModeResetDocs = "indexingResetDocs"
)

// Cause is what started a run.
type Cause string

// The causes of a run.
const (
	ByPost     Cause = "post"
	ByPut      Cause = "put"
	BySchedule Cause = "schedule"
	ByOther    Cause = "other" // Service.StartRun
)

// Ending is why a run really ended, whatever its status shows.
type Ending string

// The endings of a run.
const (
	InFlight Ending = ""
	Finished Ending = "finished"  // it did all the work that it found
	Scripted Ending = "scripted"  // an Outcome kept it from the changes
	TimedOut Ending = "timed-out" // at TimeLimit
	Cut      Ending = "cut"       // the quota stopped it
	Refused  Ending = "refused"   // the budget was spent when it began
	Hung     Ending = "hung"      // it costs nothing more, and shows in progress for ever
	Deleted  Ending = "deleted"   // with its indexer
)

// Run is the truth about a run that has begun.
type Run struct {
	Indexer   string
	Cause     Cause
	Requested time.Time
	Began     time.Time
	Ended     time.Time // zero while in flight
	Ending    Ending
	// FullPass marks a run that started from nothing: the first after a reset,
	// or any on a source with no change tracking.
	FullPass bool
	// RepeatedDocuments counts those of Documents that it did again because of the look-back.
	RepeatedDocuments int

	// The rest is what its history entry shows. An empty string shows as null.
	Status               string
	Message              string
	Mode                 string
	Documents            int
	FailedDocuments      int
	InitialTrackingState string
	FinalTrackingState   string
}

// Runs lists every run in the order they began, those of deleted indexers too.
// Resets and seeded history are not runs.
func (s *Service) Runs() []Run {
	return s.runsWhere(func(*run) bool { return true })
}

// RunsOf is Runs for one indexer.
func (s *Service) RunsOf(name string) []Run {
	return s.runsWhere(func(r *run) bool { return r.Indexer == name })
}

func (s *Service) runsWhere(keep func(*run) bool) []Run {
	s.lock()
	defer s.mu.Unlock()
	var runs []Run
	for _, r := range s.runs {
		if keep(r) {
			r.indexer.workUntil(s.now)
			runs = append(runs, r.Run)
		}
	}
	return runs
}

// LastRun is the newest run of an indexer that exists, in constant time.
func (s *Service) LastRun(name string) (Run, bool) {
	s.lock()
	defer s.mu.Unlock()
	ix := s.indexers[name]
	if ix == nil || ix.last == nil {
		return Run{}, false
	}
	ix.workUntil(s.now)
	return ix.last.Run, true
}

// Busy tells whether the indexer has a run that is accepted, queued or in flight.
func (s *Service) Busy(name string) bool {
	s.lock()
	defer s.mu.Unlock()
	ix := s.indexers[name]
	return ix != nil && ix.current != nil
}

// Resets lists when the indexer was reset, even if it has since been deleted.
func (s *Service) Resets(name string) []time.Time {
	s.lock()
	defer s.mu.Unlock()
	return slices.Clone(s.resets[name])
}
