package run

import (
	"cmp"
	"time"

	"indexgate/internal/budget"
)

// Phase is how far an attempt has come with its current run.
type Phase string

// The phases, in order. Resetting and Starting are intents: they are stored before their POST is sent.
const (
	Ready     Phase = ""          // nothing has been sent
	Resetting Phase = "resetting" // a reset may have been sent
	WasReset  Phase = "reset"     // the reset is done, and its run is owed
	Starting  Phase = "starting"  // a run may have been asked for
	Conflict  Phase = "conflict"  // the service answered that a run is in progress
	Accepted  Phase = "accepted"  // the service accepted the run, which does not show yet
	Running   Phase = "running"   // the run that counts is in sight
)

// Attempt is the effort to get one run that begins after now and finishes its work. It can be stored.
// The zero value is ready to begin.
type Attempt struct {
	Phase Phase `json:"phase,omitempty"`
	Reset bool  `json:"reset,omitempty"` // a reset is still owed
	Mark  Mark  `json:"mark,omitzero"`

	SentAt time.Time `json:"sentAt,omitzero"` // the last POST
	Looks  int       `json:"looks,omitempty"` // since that POST
	// Sent and Accepts count the requests for a run since the mark, and the 202s among them.
	Sent    int `json:"sent,omitempty"`
	Accepts int `json:"accepts,omitempty"`
	// Contested means that the first request met a run that did not show yet, so someone else's.
	Contested bool      `json:"contested,omitempty"`
	Began     time.Time `json:"began,omitzero"` // of the run in sight
	Figure    Figure    `json:"figure,omitempty"`
	// OddLooks counts the statuses in a row that contradicted the earlier ones.
	OddLooks int `json:"oddLooks,omitempty"`
	// Ended is set once that run has ended, while its verdict waits on the budget's figure.
	Ended time.Time `json:"ended,omitzero"`

	Progress Progress `json:"progress,omitzero"`
}

// View is what an attempt's next step is decided on.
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
	Wait       Action = iota // look again later
	Ask                      // the indexer is idle: decide whether the budget allows a run, then look again
	ReadBudget               // a run has ended: read the budget and decide again on the same status
	SendReset                // store the attempt, POST the reset, and report the reply through Replied
	SendRun                  // store the attempt, POST the run, and report the reply through Replied
	Continue                 // a run ended with work left, or may have; the attempt is ready for another
	Done                     // the attempt is over
)

// Step is an action and, for Continue and Done, how the run ended.
type Step struct {
	Action Action
	Cause  Cause
	Entry  Entry // the run that was judged; zero if there was none
	// Ran is the runtime that has just ended. A deleted indexer's run has that, and no entry.
	Ran Span
	// Before is the run before Entry, and FullPass means that Entry followed a reset.
	Before   Summary
	FullPass bool
	Why      string // for Failed, a sentence for the user
	// Transient means that a failure may pass if the attempt is made again.
	Transient bool
}

// Failure is the last step of an attempt that failed for a cause outside any run.
func Failure(why string, transient bool) Step {
	return Step{Action: Done, Cause: Failed, Why: why, Transient: transient}
}

// Reply is what came of a POST.
type Reply int

// The replies that say something. After any other, the POST may or may not have taken effect, and
// the attempt stays as it is.
const (
	Taken Reply = iota // 202 or 204
	Busy               // 409
)

// Replied records the reply to the POST that the attempt's last step asked for.
func (a Attempt) Replied(r Reply) Attempt {
	switch {
	case a.Phase == Resetting && r == Taken:
		a.Phase, a.Reset = WasReset, false
	case a.Phase == Starting && r == Taken:
		a.Phase, a.Contested, a.Progress.ConflictSince = Accepted, false, time.Time{}
		a.Accepts++
	case a.Phase == Starting:
		a.Phase, a.Contested = Conflict, a.Contested || a.Sent == 1
	}
	return a
}

// InFlight reports whether a run has been allowed or is being followed.
func (a Attempt) InFlight() bool { return a.Phase != Ready }

// Launched reports whether the service has taken on the run that counts.
func (a Attempt) Launched() bool { return a.Phase == Accepted || a.Phase == Running }

// Doubted reports whether the run has ended, and its verdict waits on the budget's figure.
func (a Attempt) Doubted() bool { return !a.Ended.IsZero() }

// Span is when a run went on. The zero value is no run.
type Span struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// Length is how long the run lasted.
func (s Span) Length() time.Duration { return s.End.Sub(s.Start) }

// Span is the attempt's run up to a moment, and no longer than the time limit. A run that has been
// accepted and does not show yet may have begun at once.
func (a Attempt) Span(at time.Time, limit time.Duration) Span {
	if !a.Launched() {
		return Span{}
	}
	start := cmp.Or(a.Began, a.SentAt)
	return Span{start, start.Add(min(max(0, cmp.Or(a.Ended, at).Sub(start)), limit))}
}

// Spending reports whether the attempt's run may be using runtime at a moment. One that has outlasted the
// time limit has hung, and a lasting conflict is with someone else's run.
func (a Attempt) Spending(at time.Time, limit time.Duration) bool {
	switch {
	case a.Phase == Running:
		return !a.Doubted() && at.Sub(a.Began) < limit+stopsWithin
	case a.Phase == Conflict:
		return at.Sub(cmp.Or(a.Progress.ConflictSince, a.SentAt)) < stopsWithin
	}
	return a.InFlight()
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

// Again returns the attempt ready for a new run, with its progress and any reset still owed.
func (a Attempt) Again() Attempt { return Attempt{Reset: a.Reset, Progress: a.Progress} }
