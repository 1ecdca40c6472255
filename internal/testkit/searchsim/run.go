package searchsim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"
)

type run struct {
	Run
	indexer  *indexer
	errors   []ItemError
	warnings []Warning
	showsAt  time.Time

	changesLeft int // of those that were there when it began
	workedUntil time.Time
	looksBackTo time.Time // the next run repeats the changes that arrived after this
	advanced    bool

	encoded []byte // its history entry, once it has ended
}

// admission is the answer to a request for a run.
type admission int

const (
	admitted admission = iota
	ignored            // accepted, but no run of its own follows yet
	refusedDisabled
	refusedStarting
	refusedRunning
)

// StartRun asks for a run as someone other than the product would. It tells
// whether a new run will follow: not if the indexer is busy, disabled or missing.
func (s *Service) StartRun(name string) bool {
	s.lock()
	defer s.mu.Unlock()
	ix := s.indexers[name]
	return ix != nil && s.startIfIdle(ix, ByOther)
}

// Reset resets the indexer as someone other than the product would.
func (s *Service) Reset(name string) {
	s.lock()
	defer s.mu.Unlock()
	s.reset(s.mustFind(name))
}

// ResetDocuments is Azure's Reset Docs: it leaves an entry with the status reset, and owes no full pass.
func (s *Service) ResetDocuments(name string) {
	s.lock()
	defer s.mu.Unlock()
	s.mustFind(name).remember(&run{Began: s.now, Ended: s.now, Ending: Finished, Status: StatusReset, Mode: ModeResetDocs})
}

// reset leaves a run in flight alone: the next to begin makes the full pass.
func (s *Service) reset(ix *indexer) {
	ix.wasReset = true
	s.resets[ix.name] = append(s.resets[ix.name], s.now)
	ix.remember(&run{Began: s.now, Ended: s.now, Ending: Finished, Status: StatusReset, Mode: ModeAllDocs})
}

func (s *Service) startIfIdle(ix *indexer, cause Cause) bool {
	if ix.disabled || ix.current != nil {
		return false
	}
	r := &run{indexer: ix, Indexer: ix.name, Cause: cause, Requested: s.now}
	ix.current = r
	s.at(s.now.Add(s.cfg.StartDelay), phaseBegin, func() {
		s.queued = append(s.queued, r)
		s.beginQueued()
	})
	return true
}

// post decides on a search.run request.
func (s *Service) post(ix *indexer) admission {
	switch {
	case s.startIfIdle(ix, ByPost):
		return admitted
	case ix.disabled && s.cfg.DisabledAcceptsPost:
		return ignored
	case ix.disabled:
		return refusedDisabled
	case ix.current.Status != "" && !ix.current.showsAt.After(s.now):
		return refusedRunning
	case s.cfg.SecondPost == SecondPostRefused:
		return refusedStarting
	}
	ix.runAgain = s.cfg.SecondPost == SecondPostRunsAgain
	return ignored
}

func (s *Service) beginQueued() {
	for len(s.queued) > 0 && (s.cfg.MaxConcurrent == 0 || len(s.inFlight) < s.cfg.MaxConcurrent || s.budget.spent) {
		r := s.queued[0]
		s.queued = s.queued[1:]
		if r.indexer.current == r { // or else it was deleted while it waited
			s.begin(r)
		}
	}
}

func (s *Service) begin(r *run) {
	ix := r.indexer
	r.Began, r.showsAt = s.now, s.now.Add(s.cfg.ShowDelay)
	r.Status, r.Mode = StatusInProgress, ModeAllDocs
	s.runs = append(s.runs, r)
	ix.last = r
	ix.remember(r)
	if s.budget.spent {
		r.Ended, r.Ending = s.now, Refused
		r.Status, r.Message = StatusTransientFailure, s.cfg.QuotaMessage
		s.release(ix)
		return
	}

	outcome := ix.nextOutcome()
	r.Mode = cmp.Or(outcome.Mode, ModeAllDocs)
	length := cmp.Or(outcome.Duration, ix.overhead)
	r.workedUntil = s.now.Add(length)
	if outcome.indexesChanges() {
		r.looksBackTo = s.now.Add(-s.cfg.LookBack)
		ix.pending, ix.repeats = slices.Insert(ix.pending, 0, ix.repeats...), nil
		if r.FullPass = ix.wasReset || ix.noChangeTracking; r.FullPass {
			ix.startOver()
		}
		r.changesLeft = len(ix.pending)
		length += ix.backlog()
	}
	r.InitialTrackingState = ix.trackingState
	s.inFlight = append(s.inFlight, r)
	s.charge(ix, +1, 0)
	s.at(s.now.Add(min(length, s.cfg.TimeLimit)), phaseEnd, func() {
		switch {
		case r.Ending != InFlight:
		case outcome.Hangs:
			s.end(r, Hung)
		case length > s.cfg.TimeLimit:
			s.end(r, TimedOut)
		default:
			s.end(r, Finished)
			r.apply(outcome)
		}
	})
}

// end stops a run in flight.
func (s *Service) end(r *run, how Ending) {
	ix := r.indexer
	ix.workUntil(s.now)
	if r.advanced && !ix.noChangeTracking {
		ix.highWaterMark++
		ix.trackingState = `{"highWaterMark":` + strconv.Itoa(ix.highWaterMark) + `}`
	}
	r.Ended, r.Ending, r.FinalTrackingState = s.now, how, ix.trackingState
	if s.cfg.BlobTrackingStates {
		r.FinalTrackingState = fmt.Sprintf(`{"LastFullEnumerationStartTime":%[1]q,"LastAttemptedEnumerationStartTime":%[1]q,"NameHighWaterMark":"blob-%d"}`,
			r.Began.Add(-LookBack).Format(time.RFC3339Nano), ix.highWaterMark)
	}
	switch {
	case how == Hung: // it stays in progress
	case how == Finished, how == Cut && s.cfg.CutShowsSuccess:
		r.Status = StatusSuccess
	case how == Cut:
		r.Status, r.Message = StatusTransientFailure, s.cfg.QuotaMessage
	case how == TimedOut:
		r.Status, r.Message = StatusTransientFailure, TimeLimitMessage(r.Documents)
	default:
		r.Status = StatusTransientFailure
	}

	i := slices.Index(s.inFlight, r)
	s.inFlight = slices.Delete(s.inFlight, i, i+1)
	s.charge(ix, -1, s.now.Sub(later(r.Began, s.budget.refilledAt)))
	if how != Hung {
		s.release(ix)
	}
	if len(s.queued) > 0 {
		s.at(s.now, phaseBegin, s.beginQueued)
	}
}

func (s *Service) release(ix *indexer) {
	ix.current = nil
	if ix.runAgain {
		ix.runAgain = false
		s.startIfIdle(ix, ByPost)
	}
}

// TimeLimitMessage is Azure's error for a run that reached the time limit.
func TimeLimitMessage(documents int) string {
	return fmt.Sprintf("Indexing was stopped because indexer execution time quota of 120 minutes has been reached. "+
		"Current run with batch size 10 has processed %[1]d documents, where %[1]d documents has been "+
		"successfully updated and 0 documents need to be re-computed.", documents)
}
