package searchsim

import (
	"cmp"
	"slices"
	"time"
)

// Outcome scripts a run. The zero value is an ordinary run. One that does not
// succeed, or has a partial Mode, leaves the indexer's changes undone. The quota
// and the time limit outrank a script.
type Outcome struct {
	// Duration takes the place of the indexer's overhead.
	Duration time.Duration
	// Status may be any word. Default: success, or transientFailure if there is a Message.
	Status  string
	Message string
	// Mode defaults to ModeAllDocs.
	Mode string
	// Documents are reported on top of those of the changes.
	Documents int
	// FailedDocuments defaults to the number of Errors.
	FailedDocuments int
	Errors          []ItemError
	Warnings        []Warning
	// Hangs leaves the run in progress for ever, and its indexer refusing others.
	Hangs bool
	// FinalTrackingState takes the place of the service's own in this run's entry.
	FinalTrackingState string
}

// ItemError is the failure of one document.
type ItemError struct {
	Key        string `json:"key"`
	Message    string `json:"errorMessage"`
	StatusCode int    `json:"statusCode"`
	Name       string `json:"name,omitempty"`
	Details    string `json:"details,omitempty"`
}

// Warning is a problem with one document that did not fail it.
type Warning struct {
	Key     string `json:"key"`
	Message string `json:"message"`
	Name    string `json:"name,omitempty"`
	Details string `json:"details,omitempty"`
}

// Past is a history entry from before the simulation. Use StatusReset for a reset.
type Past struct {
	// Ago is how long before now it began.
	Ago time.Duration
	Outcome
}

// Script sets how the indexer's next runs end, one outcome each, after those
// already scripted. A run that the quota refuses takes none.
func (s *Service) Script(name string, outcomes ...Outcome) {
	s.lock()
	defer s.mu.Unlock()
	ix := s.mustFind(name)
	ix.script = append(ix.script, outcomes...)
}

// SeedHistory adds finished entries, in any order, to the indexer's history. They
// only show there: use SpendAs to charge for them, and Reset to owe a full pass.
func (s *Service) SeedHistory(name string, entries ...Past) {
	s.lock()
	defer s.mu.Unlock()
	ix := s.mustFind(name)
	for _, p := range entries {
		began := s.now.Add(-p.Ago)
		r := &run{Began: began, Ended: began.Add(p.Duration), Ending: Finished, Mode: cmp.Or(p.Mode, ModeAllDocs)}
		r.apply(p.Outcome)
		ix.history = append(ix.history, r)
	}
	slices.SortStableFunc(ix.history, func(a, b *run) int { return a.Began.Compare(b.Began) })
}

func (ix *indexer) nextOutcome() Outcome {
	if len(ix.script) == 0 {
		return Outcome{}
	}
	next := ix.script[0]
	ix.script = ix.script[1:]
	return next
}

func (o Outcome) status() string {
	if o.Message != "" {
		return cmp.Or(o.Status, StatusTransientFailure)
	}
	return cmp.Or(o.Status, StatusSuccess)
}

func (o Outcome) indexesChanges() bool {
	return o.status() == StatusSuccess && !o.Hangs && cmp.Or(o.Mode, ModeAllDocs) == ModeAllDocs
}

// apply gives a run that came to its own end the scripted result.
func (r *run) apply(o Outcome) {
	if !o.indexesChanges() {
		r.Ending = Scripted
	}
	r.Status, r.Message, r.errors, r.warnings = o.status(), o.Message, o.Errors, o.Warnings
	r.Documents += o.Documents
	r.FailedDocuments = cmp.Or(o.FailedDocuments, len(o.Errors))
	r.FinalTrackingState = cmp.Or(o.FinalTrackingState, r.FinalTrackingState)
}
