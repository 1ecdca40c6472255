package fleet

import (
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/run"
)

// maxStreaks bounds History.Recent.
const maxStreaks = 4

// History is what a snapshot keeps of an indexer's status. Whole statuses are too large to keep for
// thousands of indexers.
type History struct {
	// Recent is the finished runs back to the last success, newest first.
	Recent []Streak
	// Spans is the runs that reach into the budget's window.
	Spans []Span
	// Horizon is the start of the oldest entry, if older ones have dropped out of the history.
	Horizon time.Time
	// Spacing is the usual time from one entry's start to the next.
	Spacing time.Duration
	Totals  Totals
	// FailedDocuments are those that no later run has made up for. Warnings are those of the newest run
	// that had documents or warnings.
	FailedDocuments, Warnings Notes
}

// Notes counts errors or warnings, and keeps the first one's message.
type Notes struct {
	Count int64
	First string // empty if Azure gives none
}

func newNotes(count int64, notes []run.DocumentNote) Notes {
	if len(notes) == 0 {
		return Notes{Count: count}
	}
	return Notes{count, notes[0].Message}
}

// Streak is runs in a row that ended in the same way.
type Streak struct {
	run.Entry // the newest, with one document error at most
	Runs      int
}

// Span is when a run went on, counted from the window's beginning. One in flight ends at the reading.
type Span struct {
	From, To time.Duration
	// FailedAtOnce means that it failed with nothing done, as a run that the quota refuses does.
	FailedAtOnce bool
}

// Totals sums the runs that finished their work or reached the time limit.
type Totals struct {
	Runs     int
	IdleRuns int // those that found nothing
	// Documents and WorkingTime are of the runs that were not idle.
	Documents   int64
	WorkingTime time.Duration
	// CatchUps counts the runs that took what had changed since the run before, so neither the oldest run
	// nor a full pass. They lasted for CatchUpTime, and their changes gathered over Period.
	CatchUps            int
	CatchUpTime, Period time.Duration
	// TimeLimits counts the runs that reached the time limit, other than in a full pass that then finished.
	// Stuck counts those that got no further than the run before.
	TimeLimits, Stuck int
	// SameDocuments means that no run kept a tracking state, and all had about as many documents.
	// Where the data source cannot be read, that is the sign that every run reads the whole of it.
	SameDocuments bool
}

// RuntimePerDocument includes the runs' overhead. It is zero if no document was processed.
func (t Totals) RuntimePerDocument() time.Duration {
	if t.Documents <= 0 {
		return 0
	}
	return t.WorkingTime / time.Duration(t.Documents)
}

// NewHistory sums up a status, for the window that began at windowStart.
func NewHistory(status run.Status, windowStart time.Time) History {
	entries := status.Entries
	last := run.RecentRuns{}.Learn(entries, budget.Watch{}).Last
	h := History{
		Recent: streaks(entries), Spans: spans(status, windowStart), Totals: totals(entries),
		FailedDocuments: newNotes(last.Failed, last.Errors),
	}
	if i := slices.IndexFunc(entries, func(e run.Entry) bool { return !e.Running() && e.Documents()+e.Warned > 0 }); i >= 0 {
		h.Warnings = newNotes(entries[i].Warned, entries[i].Warnings)
	}
	if len(entries) >= run.HistoryLength {
		h.Horizon = entries[len(entries)-1].Start
	}
	gaps := make([]time.Duration, 0, len(entries))
	for i := 1; i < len(entries); i++ {
		gaps = append(gaps, entries[i-1].Start.Sub(entries[i].Start))
	}
	h.Spacing = cost.Median(gaps)
	return h
}

func streaks(entries []run.Entry) []Streak {
	var recent []Streak
	for _, e := range entries {
		if !e.IsRun() || e.Running() {
			continue
		}
		if n := len(recent); n > 0 {
			last := &recent[n-1]
			if e.Status == last.Status && e.Message == last.Message && e.DidNothing() == last.DidNothing() {
				last.Runs++
				continue
			}
		}
		if len(recent) == maxStreaks {
			break
		}
		e.FinalState, e.Warnings, e.Errors = "", nil, slices.Clone(e.Errors[:min(1, len(e.Errors))])
		if recent = append(recent, Streak{e, 1}); e.Succeeded() {
			break
		}
	}
	return recent
}

func spans(status run.Status, windowStart time.Time) []Span {
	_, inFlight := status.InFlight()
	today := make([]Span, 0, len(status.Entries))
	for _, e := range status.Entries {
		if e.Running() && inFlight {
			e.End, inFlight = status.At, false
		}
		if !e.IsRun() || e.Start.IsZero() || e.Ended().Before(windowStart) {
			continue
		}
		today = append(today, Span{
			From: max(e.Start.Sub(windowStart), 0), To: e.Ended().Sub(windowStart),
			FailedAtOnce: !e.Running() && !e.Succeeded() && e.DidNothing(),
		})
	}
	return slices.Clone(today) // frees the unused capacity
}

func totals(entries []run.Entry) Totals {
	var t Totals
	var previous run.Entry
	var most int64 // documents in one run
	inPass, limitsInPass, tracked := false, 0, false
	for _, e := range slices.Backward(entries) {
		inPass = inPass || e.IsFullReset()
		cut := e.HitTimeLimit()
		if !e.CatchesUp() || e.Start.IsZero() || !e.Succeeded() && !cut {
			continue
		}
		t.Runs++
		most, tracked = max(most, e.Documents()), tracked || e.FinalState != ""
		if e.Documents() == 0 && !cut {
			t.IdleRuns++
		} else {
			t.Documents, t.WorkingTime = t.Documents+e.Documents(), t.WorkingTime+e.Length()
		}
		if t.Runs > 1 && !inPass {
			t.CatchUps, t.CatchUpTime, t.Period = t.CatchUps+1, t.CatchUpTime+e.Length(), t.Period+e.Start.Sub(previous.Start)
		}
		switch {
		case !cut: // which ends any pass
			t.TimeLimits, inPass, limitsInPass = t.TimeLimits-limitsInPass, false, 0
		case previous.HitTimeLimit() && previous.Position() == e.Position():
			t.TimeLimits, t.Stuck = t.TimeLimits+1, t.Stuck+1
		case inPass:
			t.TimeLimits, limitsInPass = t.TimeLimits+1, limitsInPass+1
		default:
			t.TimeLimits++
		}
		previous = e
	}
	t.SameDocuments = !tracked && t.IdleRuns == 0 && float64(t.Documents) >= 0.95*float64(most)*float64(t.Runs)
	return t
}
