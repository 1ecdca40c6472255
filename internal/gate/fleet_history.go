package gate

import (
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/run"
)

const (
	// historyLength is the most entries that the service shows.
	historyLength = 50
	// maxStreaks bounds History.Recent.
	maxStreaks = 4
)

// History is what a snapshot keeps of an indexer's entries: about a kilobyte at most.
type History struct {
	// Recent is the finished runs back to the last success, newest first.
	Recent []Streak
	// Spans is the runs that reach into the window.
	Spans []Span
	// Horizon is the start of the oldest entry, if older ones have dropped out of the history.
	Horizon time.Time
	// Spacing is the usual time from one entry's start to the next.
	Spacing time.Duration
	Habit   Habit
}

// Streak is runs in a row that ended alike.
type Streak struct {
	run.Entry // the newest, with one document error at most
	Runs      int
}

// Span is when a run went on, from the window's beginning. One in flight ends at the reading.
type Span struct {
	From, To time.Duration
	// Failed means that it ended and not in success; Balked that it did so at once, with nothing done.
	Failed, Balked bool
}

// Habit sums the runs that finished their work or reached the time limit.
type Habit struct {
	Working Tally // the runs that had documents to process
	Idle    Tally // the runs that found nothing
	Passes  Tally // the part of Working that followed a reset
	// Period is the time that those runs cover, or zero with fewer than two.
	Period time.Duration
	// TimeLimits counts the runs that reached the time limit, and Stuck those among them that ended
	// where the one before had.
	TimeLimits, Stuck int
}

// Tally sums some runs.
type Tally struct {
	Runs      int
	Runtime   time.Duration
	Documents int64
}

func (t *Tally) add(e run.Entry) {
	t.Runs++
	t.Runtime += e.Length()
	t.Documents += e.Processed + e.Failed
}

// Mean is the length of the average run, or zero with none.
func (t Tally) Mean() time.Duration { return t.Runtime / time.Duration(max(t.Runs, 1)) }

func digest(status run.Status, windowStart time.Time) History {
	entries := status.Entries
	h := History{Recent: streaks(entries), Spans: spans(status, windowStart), Habit: habit(entries)}
	if len(entries) >= historyLength {
		h.Horizon = entries[len(entries)-1].Start
	}
	gaps := make([]time.Duration, 0, len(entries))
	for i := 1; i < len(entries); i++ {
		gaps = append(gaps, entries[i-1].Start.Sub(entries[i].Start))
	}
	h.Spacing = run.Median(gaps)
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
			if e.Status == last.Status && e.Message == last.Message && balked(e) == balked(last.Entry) {
				last.Runs++
				continue
			}
		}
		if len(recent) == maxStreaks {
			break
		}
		e.FinalState, e.Errors = "", slices.Clone(e.Errors[:min(1, len(e.Errors))])
		if recent = append(recent, Streak{e, 1}); e.Succeeded() {
			break
		}
	}
	return recent
}

// balked reports whether a finished run looks as a refusal by the quota does, whatever its cause.
func balked(e run.Entry) bool {
	ifLockedOut := budget.Watch{Lockout: budget.Lockout{From: e.Start}}
	return !e.Succeeded() && run.Judge(e, ifLockedOut) == run.QuotaRefused
}

func spans(status run.Status, windowStart time.Time) []Span {
	_, busy := status.InFlight()
	today := make([]Span, 0, len(status.Entries))
	for _, e := range status.Entries {
		if e.Running() && busy {
			e.End, busy = status.At, false
		}
		if !e.IsRun() || e.Start.IsZero() || e.Ended().Before(windowStart) {
			continue
		}
		today = append(today, Span{
			From: max(e.Start.Sub(windowStart), 0), To: e.Ended().Sub(windowStart),
			Failed: !e.Running() && !e.Succeeded() && !e.HitTimeLimit(), Balked: !e.Running() && balked(e),
		})
	}
	return slices.Clone(today) // sheds the spare room
}

func habit(entries []run.Entry) Habit {
	var h Habit
	var first, previous run.Entry
	afterReset := false
	for _, e := range slices.Backward(entries) {
		afterReset = afterReset || e.IsFullReset()
		if !e.CatchesUp() || e.Start.IsZero() || !e.Succeeded() && !e.HitTimeLimit() {
			continue
		}
		if e.HitTimeLimit() {
			if h.TimeLimits++; previous.HitTimeLimit() && previous.FinalState == e.FinalState {
				h.Stuck++
			}
		}
		if e.Processed+e.Failed == 0 && !e.HitTimeLimit() {
			h.Idle.add(e)
		} else if h.Working.add(e); afterReset {
			h.Passes.add(e)
		}
		if first.Start.IsZero() {
			first = e
		}
		previous, afterReset = e, afterReset && !e.Succeeded()
	}
	if runs := h.Working.Runs + h.Idle.Runs; runs > 1 {
		covered := previous.Start.Sub(first.Start)
		h.Period = covered + covered/time.Duration(runs-1)
	}
	return h
}
