// Package run reads an indexer's history: why a run ended, what it left undone, and what an attempt to
// get a run does next. It does no I/O and reads no clock.
package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"indexgate/internal/budget"
)

// HistoryLength is how many entries the service keeps.
const HistoryLength = 50

// hungAfter is the age at which a run that still shows in progress is taken to be hung. It is past every tier's time
// limit.
const hungAfter = budget.DedicatedRunLimit + time.Hour

// The execution statuses that are known. Others occur, and never mean success.
const (
	InProgress       = "inProgress"
	Success          = "success"
	TransientFailure = "transientFailure"
	ResetEntry       = "reset"
)

// Entry is one item of an indexer's history: a run or a reset.
type Entry struct {
	Status     string
	Message    string // Azure's errorMessage
	Mode       string
	Detail     string    // statusDetail, which distinguishes the kinds of reset
	Start, End time.Time // End is zero while it is in progress
	Processed  int64
	Failed     int64
	FinalState string // finalTrackingState; empty if null
	Warned     int64  // how many warnings it has
	// Errors and Warnings hold the first few.
	Errors, Warnings []DocumentNote
}

// DocumentNote is Azure's error or warning about one document. Its message includes the skill and the details.
type DocumentNote struct {
	Key     string `json:"key,omitempty"`
	Message string `json:"message"`
}

func (e Entry) is(status string) bool { return strings.EqualFold(e.Status, status) }

// IsRun reports whether the entry records a run rather than some kind of reset.
func (e Entry) IsRun() bool { return !e.is(ResetEntry) }

// IsFullReset reports whether the entry records a reset of the whole indexer. Reset Docs and a resync
// leave entries with the same status, and cause no full pass.
func (e Entry) IsFullReset() bool { return !e.IsRun() && e.Detail == "" && e.coversAll() }

func (e Entry) coversAll() bool { return e.Mode == "" || strings.EqualFold(e.Mode, "indexingAllDocs") }

// redoesChosenDocuments reports whether the entry is the run that follows Reset Docs. The run that follows
// a resync is not one: it reads only permissions again.
func (e Entry) redoesChosenDocuments() bool {
	return e.IsRun() && strings.EqualFold(e.Mode, "indexingResetDocs")
}

// Documents is how many documents the run handled.
func (e Entry) Documents() int64 { return max(e.Processed, e.Failed) }

// FailureMessage returns Azure's message for a failed run, together with the error of its first failed document.
func (e Entry) FailureMessage() string {
	switch {
	case len(e.Errors) == 0:
		return cmp.Or(e.Message, fmt.Sprintf("the run ended as %q, with no message", e.Status))
	case strings.HasPrefix(e.Errors[0].Message, strings.TrimSuffix(e.Message, ".")):
		return e.Errors[0].Message
	}
	return e.Message + " The first document error: " + e.Errors[0].Message
}

// Running reports whether the entry is shown in progress.
func (e Entry) Running() bool { return e.is(InProgress) }

// Succeeded reports whether Azure calls the run a success. Documents may still have failed.
func (e Entry) Succeeded() bool { return e.is(Success) }

// CatchesUp reports whether the entry is a run over the whole source, and not over chosen documents.
func (e Entry) CatchesUp() bool {
	return e.IsRun() && e.coversAll()
}

// Ended is when a finished entry ended, or began if Azure gives no end.
func (e Entry) Ended() time.Time {
	if e.End.Before(e.Start) {
		return e.Start
	}
	return e.End
}

// Length is how long a finished entry lasted.
func (e Entry) Length() time.Duration {
	if e.Start.IsZero() {
		return 0
	}
	return e.Ended().Sub(e.Start)
}

// Status is one reading of an indexer.
type Status struct {
	At time.Time // on the service's clock
	// TimeJumped means that At disagrees with the service's earlier replies, so it may come from a wrong Date header.
	TimeJumped bool
	// Broken means that the top-level status is "error", so the indexer needs fixing. The top-level status "running"
	// only means healthy, and says nothing about runs.
	Broken  bool
	Entries []Entry // newest first; see Merge
	// Runtime is nil if the service gives none. Its Used is this indexer's runtime, but its Remaining is the whole
	// service's, so its Quota is meaningless.
	Runtime *budget.Budget
}

// Merge joins lastResult, which may be nil, and executionHistory into one list, newest first.
// It may change history.
func Merge(last *Entry, history []Entry) []Entry {
	if last == nil {
		return history
	}
	at := 0
	for at < len(history) && !last.Start.IsZero() && history[at].Start.After(last.Start) {
		at++
	}
	if at < len(history) && history[at].Start.Equal(last.Start) && (history[at].is(last.Status) || history[at].Running()) {
		history[at] = *last
		return history
	}
	merged := make([]Entry, 0, len(history)+1)
	return append(append(append(merged, history[:at]...), *last), history[at:]...)
}

// Latest returns the newest entry that is a run.
func (s Status) Latest() (Entry, bool) {
	for _, e := range s.Entries {
		if e.IsRun() {
			return e, true
		}
	}
	return Entry{}, false
}

// InFlight returns the run in progress, if one shows.
func (s Status) InFlight() (Entry, bool) {
	e, ok := s.Latest()
	return e, ok && s.stillRunning(e)
}

// idleAt is when the run in progress will have ended if it lasts as long as the run before it. It is zero if there
// is no such run, or that time has passed.
func (s Status) idleAt() time.Time {
	previous := slices.IndexFunc(s.Entries, func(e Entry) bool { return e.IsRun() && !e.Running() })
	if previous < 0 {
		return time.Time{}
	}
	current, _ := s.InFlight()
	if at := current.Start.Add(s.Entries[previous].Length() + rounding); at.After(s.At) {
		return at
	}
	return time.Time{}
}

func (s Status) stillRunning(e Entry) bool {
	return e.Running() && (e.Start.IsZero() || s.At.Sub(e.Start) < hungAfter)
}

// Used is the indexer's runtime in the window that began at start: the service's figure, or else
// what its history adds up to.
func (s Status) Used(start time.Time) time.Duration {
	if count, ok := s.counted(); ok {
		return count
	}
	return s.Recorded(start)
}

// Recorded is the runtime in the history that came after start.
func (s Status) Recorded(start time.Time) time.Duration {
	var used time.Duration
	for _, e := range s.Entries {
		if s.stillRunning(e) {
			e.End = s.At
		}
		used += e.Since(start)
	}
	return used
}

// Since is the part of a finished entry's length that came after t.
func (e Entry) Since(t time.Time) time.Duration { return max(0, min(e.Length(), e.Ended().Sub(t))) }

// counted returns the service's count of the indexer's runtime in the window, if the status has one.
func (s Status) counted() (time.Duration, bool) {
	if s.Runtime == nil || s.Runtime.UsedUnknown {
		return 0, false
	}
	return s.Runtime.Used, true
}
