package state

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/cost"
	"indexgate/internal/names"
	"indexgate/internal/run"
	"indexgate/internal/store"
	"indexgate/internal/traffic"
	"indexgate/internal/trigger"
)

// Record is all that is stored of one indexer.
type Record struct {
	store.Header
	Indexer string    `json:"indexer"`
	Epoch   string    `json:"epoch"`
	Touched time.Time `json:"touched"` // by the last trigger
	// Unchecked means that the name was taken on trust while the service could not be asked. If it then
	// proves to differ in case from the indexer's, Spelling is the service's.
	Unchecked bool   `json:"unchecked,omitempty"`
	Spelling  string `json:"spelling,omitempty"`

	Triggers trigger.Set `json:"triggers"`
	// CatchUpSince is the moment from which anyone's run makes the catch-up triggers unnecessary.
	CatchUpSince time.Time `json:"sweptAt,omitzero"`
	Timer        Timer     `json:"timer,omitzero"`

	Work Work `json:"work,omitzero"`
	// Turn counts the changes to Work's attempt. Whoever acts on an older turn has been overtaken.
	Turn uint64 `json:"turn,omitempty"`

	// Inspected means that the indexer's status has been read, and Gone that it was last found deleted or disabled.
	Inspected bool            `json:"inspected,omitempty"`
	Gone      bool            `json:"gone,omitempty"`
	CheckedAt time.Time       `json:"checkedAt,omitzero"`
	Recheck   Recheck         `json:"recheck,omitzero"`
	Costs     cost.Model      `json:"costs,omitzero"`
	Profile   traffic.Profile `json:"profile,omitzero"`
	Recent    run.RecentRuns  `json:"outline,omitzero"`
	LastRun   run.Span        `json:"lastRun,omitzero"` // the newest that we followed to its end
	Used      WindowUse       `json:"used,omitzero"`
	Totals    Totals          `json:"totals,omitzero"`
}

// Work is the effort under way for a record's triggers.
type Work struct {
	Attempt run.Attempt `json:"attempt,omitzero"`
	Grant   Grant       `json:"grant,omitzero"`
	Run     run.Summary `json:"run,omitzero"` // so far
	// Marked is the waiting triggers that are older than the mark which the attempt took while the indexer
	// was busy. Anyone's run after that mark serves them.
	Marked trigger.Cutoff `json:"marked,omitempty"`
	// Measured means that the index's size has been asked for, to price a full pass.
	Measured bool `json:"measured,omitempty"`

	// NextPoll is the tick before which the indexer is left alone, for the reason in Hold and Why.
	NextPoll uint64   `json:"nextLook,omitempty"`
	Hold     api.Hold `json:"hold,omitempty"`
	Why      string   `json:"why,omitempty"`
	// IdleAt, if set, is when someone else's run should have ended. The indexer is looked at then, even before NextPoll.
	IdleAt time.Time `json:"idleAt,omitzero"`

	Failures int `json:"failures,omitempty"` // runs in a row that failed
	// Errors counts the requests in a row that failed, the first of them at ErrorsSince.
	Errors      int       `json:"errors,omitempty"`
	ErrorsSince time.Time `json:"errorsSince,omitzero"`
	// ShortPathAt is when a trigger last took the short path.
	ShortPathAt time.Time `json:"hurriedAt,omitzero"`
}

// Grant is the runtime set aside for one run.
type Grant struct {
	Tick  uint64        `json:"tick"`
	At    time.Time     `json:"at"`
	Cost  time.Duration `json:"cost"`
	Reset bool          `json:"reset,omitempty"`
	// Guessed means that Cost is only a guess. The run may then well last AtRisk longer.
	Guessed bool          `json:"guessed,omitempty"`
	AtRisk  time.Duration `json:"atRisk,omitempty"`
}

// WindowUse is an indexer's runtime in the window that begins at Start, as of the last poll.
type WindowUse struct {
	Start time.Time     `json:"start"`
	Used  time.Duration `json:"used"`
}

// Recheck is when an idle indexer's status is next read, and how many ticks after the last time that is.
type Recheck struct {
	Tick  uint64 `json:"tick"`
	After int    `json:"after"`
}

// Clone implements store.Document.
func (r *Record) Clone() *Record { return new(*r) }

// Open migrates the record from format 1, which had the triggers' fields at its top.
func (r *Record) Open(data []byte) error {
	if !names.IsName(r.Indexer) || len(r.Epoch) != store.TokenLength {
		return errors.New("it does not name its indexer")
	}
	if r.Format > 1 {
		return nil
	}
	err := r.Triggers.ReadFormat1(data)
	for _, o := range slices.Backward(r.Triggers.Outcomes()) {
		if o.Run.Cause != "" {
			r.Recent = r.Recent.With(o.Run)
		}
	}
	return err
}

// Name is the indexer's name as the service spells it.
func (r *Record) Name() string { return cmp.Or(r.Spelling, r.Indexer) }

// ID is the public name of one of the record's triggers.
func (r *Record) ID(n trigger.Number) string {
	return trigger.ID{Indexer: r.Indexer, Epoch: r.Epoch, Number: n}.String()
}

// InFlight reports whether a run has been asked for, or is being followed.
func (r *Record) InFlight() bool { return r.Work.Attempt.Phase != run.Ready }

// Idle reports whether no trigger waits and no run is in flight.
func (r *Record) Idle() bool { return !r.InFlight() && r.Triggers.Waiting().Count == 0 }

// TicksAhead is how many ticks away a stored tick is. Nothing is put off by more than a few hundred, so
// one further off was counted by a service record that has been replaced, and is due.
func TicksAhead(stored, now uint64) uint64 {
	const furthest = 1000
	if stored < now || stored > now+furthest {
		return 0
	}
	return stored - now
}

// Due reports whether the indexer may be looked at in the given tick, at the given time.
func (r *Record) Due(tick uint64, now time.Time) bool {
	return TicksAhead(r.Work.NextPoll, tick) == 0 || r.ShouldBeIdle(now)
}

// ShouldBeIdle reports whether the record waits for someone else's run, and that run should have ended by now.
func (r *Record) ShouldBeIdle(now time.Time) bool {
	return !r.Work.IdleAt.IsZero() && !now.Before(r.Work.IdleAt)
}

// UsedToday is the indexer's runtime in the UTC day of now, as of the last poll.
func (r *Record) UsedToday(now time.Time) time.Duration {
	if !r.Used.Start.Equal(now.Truncate(budget.Window)) {
		return 0
	}
	return r.Used.Used
}

// Add issues a trigger, as trigger.Set.Add does.
func (r *Record) Add(request trigger.Request, now time.Time) (n trigger.Number, added bool) {
	request.ResetUnanswered = r.Work.Attempt.Phase == run.Resetting
	if n, added = r.Triggers.Add(request, now); added {
		r.Touched = now.Truncate(time.Second)
		if request.Kind != trigger.CatchUp {
			r.Totals.Triggers++
		}
		if request.Kind != trigger.CatchUp && !request.Reset && request.Priority != budget.Bulk {
			r.Profile = r.Profile.Triggered(now)
		}
	}
	return n, added
}

// StopIfIdle drops the effort under way once no trigger is left that wants it.
func (r *Record) StopIfIdle() {
	if r.Idle() {
		r.Work = Work{}
	}
}

// Learn takes in what a status shows of the indexer. Our own run in flight is left to its attempt to judge.
func (r *Record) Learn(s run.Status, w budget.Watch) {
	window := s.At.Truncate(budget.Window)
	r.Inspected, r.Unchecked, r.Gone, r.CheckedAt = true, false, false, s.At
	r.Costs, r.Used = r.Costs.Learn(s.Entries), WindowUse{window, max(s.Used(window), s.Recorded(window))}
	newest := slices.IndexFunc(s.Entries, func(e run.Entry) bool { return e.CatchesUp() && !run.EndedByQuota(e, w) })
	if newest >= 0 {
		began := s.Entries[newest].Start
		r.Timer.restart(began, r.Triggers.Running().CatchUps > 0, s.At)
		if !r.InFlight() && !began.Before(r.CatchUpSince) && r.Triggers.Waiting().CatchUps > 0 {
			r.Triggers.DropCatchUp()
		}
	}
	if r.InFlight() {
		return
	}
	r.Recent = r.Recent.Learn(s.Entries, w)
	failure, success := r.Triggers.Failure(), r.Recent.LastSuccess()
	if failure.Triggers > 0 && !failure.Reset && success.Cause != "" && success.Start >= failure.At.Unix() {
		r.Triggers.ClearFailure()
	}
}
