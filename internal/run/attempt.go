package run

import (
	"cmp"
	"time"

	"indexgate/internal/budget"
)

// Phase is how far an attempt has come with its current run.
type Phase string

// The phases, in order. Resetting and Starting are stored before their POST is sent, so that after a crash it is
// known that the POST may have gone out.
const (
	Ready     Phase = ""          // nothing has been sent
	Resetting Phase = "resetting" // a reset may have been sent
	WasReset  Phase = "reset"     // the reset is done, and the run has still to be requested
	Starting  Phase = "starting"  // a run may have been asked for
	Conflict  Phase = "conflict"  // the service answered that a run is in progress
	Accepted  Phase = "accepted"  // the service accepted the run, which does not show yet
	Running   Phase = "running"   // the status shows the run that serves the attempt
)

// Attempt is the state of getting an indexer to catch up: it needs a run that begins after the attempt does, and that
// finishes its work. It can be stored. The zero value is ready to begin.
type Attempt struct {
	Phase Phase `json:"phase,omitempty"`
	Reset bool  `json:"reset,omitempty"` // a reset has still to be sent
	Mark  Mark  `json:"mark,omitzero"`

	SentAt time.Time `json:"sentAt,omitzero"` // the last POST
	Polls  int       `json:"looks,omitempty"` // how many statuses were read since that POST
	// Sent and Accepts count the requests for a run since the mark, and the 202s among them.
	Sent    int `json:"sent,omitempty"`
	Accepts int `json:"accepts,omitempty"`
	// Contested means that the first request got a 409 for a run that did not show yet. That run is someone else's.
	Contested bool      `json:"contested,omitempty"`
	Began     time.Time `json:"began,omitzero"` // the start of the run that is being followed
	Lag       Lag       `json:"figure,omitempty"`
	// Contradictions counts the statuses in a row, since the last POST, that contradicted the earlier ones.
	Contradictions int `json:"contradictions,omitempty"`
	// Ended is set when the run has ended, but cannot be judged until the service's budget figures catch up.
	Ended time.Time `json:"ended,omitzero"`

	Progress Progress `json:"progress,omitzero"`
}

// View is the input from which Next decides an attempt's next step.
type View struct {
	Status Status
	// Allowed means that the budget allows a new run now. It matters only in the Ready phase.
	Allowed bool
	Watch   budget.Watch
	// Fresh means that the watch's last reading was taken after Status.
	Fresh bool
	// CrowdedAt is when the service was last seen to keep several accepted runs waiting, if ever.
	CrowdedAt time.Time
}

// Action is what the holder of an attempt must do next.
type Action int

// The actions.
const (
	Wait          Action = iota // read the status again later
	AskPermission               // the indexer is idle: decide whether the budget allows a run, then call Next again
	ReadBudget                  // a run has ended: read the budget and decide again on the same status
	SendReset                   // store the attempt, POST the reset, and report the reply through Replied
	SendRun                     // store the attempt, POST the run, and report the reply through Replied
	Continue                    // a run ended with work left, or may have; the attempt is ready for another
	Done                        // the attempt is over
)

// Step is an action and, for Continue and Done, how the run ended.
type Step struct {
	Action Action
	Cause  Cause
	Entry  Entry // the run that was judged; zero if there was none
	// Ran is the span of the run that has just ended. It is set even if the indexer was deleted, when there is no
	// Entry.
	Ran Span
	// Before is the run before Entry, and FullPass means that Entry followed a reset.
	Before   Summary
	FullPass bool
	Why      string // for Failed, a sentence for the user
	// Transient means that another attempt may succeed where this one failed.
	Transient bool
	// IdleAt, for Wait, is when someone else's run should have ended, if that can be told. The holder reads the status
	// then, because regular polls can miss every gap between the runs of a frequent schedule.
	IdleAt time.Time
}

// Failure is the last step of an attempt that failed for a cause outside any run.
func Failure(why string, transient bool) Step {
	return Step{Action: Done, Cause: Failed, Why: why, Transient: transient}
}

// Reply is what came of a POST.
type Reply int

// The replies that settle a POST. After any other reply, the POST may or may not have taken effect, and the attempt
// stays as it is.
const (
	ReplyAccepted Reply = iota // 202 or 204
	ReplyConflict              // 409
)

// Replied records the reply to the POST that the attempt's last step asked for.
func (a Attempt) Replied(r Reply) Attempt {
	switch {
	case a.Phase == Resetting && r == ReplyAccepted:
		a.Phase, a.Reset = WasReset, false
	case a.Phase == Starting && r == ReplyAccepted:
		a.Phase, a.Contested, a.Progress.ConflictSince = Accepted, false, time.Time{}
		a.Accepts++
	case a.Phase == Starting:
		a.Phase, a.Contested = Conflict, a.Contested || a.Sent == 1
	}
	return a
}

// InFlight reports whether a run has been allowed or is being followed.
func (a Attempt) InFlight() bool { return a.Phase != Ready }

// Launched reports whether the service has accepted or started the run that serves the attempt.
func (a Attempt) Launched() bool { return a.Phase == Accepted || a.Phase == Running }

// Doubted reports whether the run has ended but is in doubt: the quota may have stopped it, and the service's budget
// figures do not show yet whether it did.
func (a Attempt) Doubted() bool { return !a.Ended.IsZero() }

// Span is when a run went on. The zero value is no run.
type Span struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// Length is how long the run lasted.
func (s Span) Length() time.Duration { return s.End.Sub(s.Start) }

// Span returns the attempt's run up to the time at, cut to the time limit. A run that was accepted and does not show
// yet is assumed to have begun when it was requested.
func (a Attempt) Span(at time.Time, limit time.Duration) Span {
	if !a.Launched() {
		return Span{}
	}
	start := cmp.Or(a.Began, a.SentAt)
	return Span{start, start.Add(min(max(0, cmp.Or(a.Ended, at).Sub(start)), limit))}
}

// Spending reports whether the attempt's run may be using runtime at the given time. A run that has outlasted the
// time limit is hung and uses none. A conflict that persists is caused by someone else's run.
func (a Attempt) Spending(at time.Time, limit time.Duration) bool {
	switch a.Phase {
	case Running:
		return !a.Doubted() && at.Sub(a.Began) < limit+maxStopDelay
	case Conflict:
		return at.Sub(cmp.Or(a.Progress.ConflictSince, a.SentAt)) < maxStopDelay
	default:
		return a.InFlight()
	}
}

// CountOwn adds one indexer to our own recent runtime: the last run that was followed to its end, and
// the attempt's run in flight.
func (a Attempt) CountOwn(own *budget.OwnRuns, last Span, limit time.Duration) {
	for _, s := range [...]Span{last, a.Span(own.At, limit)} {
		if own.At.Sub(s.End) < budget.MaxLag {
			own.Recent += s.Length()
		}
	}
	if a.Spending(own.At, limit) {
		own.InFlight++
	}
}

// Again returns the attempt ready for a new run, with its progress and any reset that has still to be sent.
func (a Attempt) Again() Attempt { return Attempt{Reset: a.Reset, Progress: a.Progress} }
