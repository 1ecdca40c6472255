package state

import (
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/rules"
	"indexgate/internal/trigger"
)

const (
	// tickJitter lets a timer fire at the tick that comes a whole interval after the last, should that be a little early.
	tickJitter = 5 * time.Second
	// promptStart is how soon after its timer a run must begin to leave the timer's rhythm as it is.
	promptStart = 2 * time.Minute
)

// Timer triggers an indexer when no run has begun for an interval. The zero value is no timer.
type Timer struct {
	Every time.Duration `json:"every"`
	// Start, if set, fixes the phase: the timer fires only a whole number of intervals after it.
	Start   time.Time `json:"start,omitzero"`
	Due     time.Time `json:"due"`
	FiredAt time.Time `json:"firedAt,omitzero"`
	// LastBegan is when the newest run that is known began.
	LastBegan time.Time `json:"lastBegan,omitzero"`
}

// Matches reports whether the timer is the one that the rules ask for.
func (t Timer) Matches(rule rules.Effective) bool {
	return t.Every == rule.Every && (t.Every == 0 || t.Start.Equal(rule.Start))
}

// SetTimer gives the record the timer that the rules ask for. With no phase of its own it first fires
// after the given share of its interval, which spreads a fleet's timers.
func (r *Record) SetTimer(rule rules.Effective, share float64, now time.Time) {
	if r.Timer = (Timer{}); rule.Every == 0 {
		return
	}
	r.Timer = Timer{Every: rule.Every, Start: rule.Start, Due: now.Add(time.Duration(share * float64(rule.Every)))}
	if !rule.Start.IsZero() {
		r.Timer.Due = r.Timer.inPhase(now)
	}
	if r.Recent.Last.Cause != "" {
		r.Timer.restart(time.Unix(r.Recent.Last.Start, 0).UTC(), false, now)
	}
}

// TimerDue reports whether the timer should fire. While its last trigger is open it does not, so
// intervals that were missed become one run.
func (r *Record) TimerDue(now time.Time) bool {
	t := &r.Timer
	// Only a clock that was ahead can have put it off by more than an interval, or by two with a phase to keep.
	furthest := t.Every + promptStart
	if !t.Start.IsZero() {
		furthest += t.Every
	}
	misdated := t.Due.Sub(now) > furthest && t.Due.After(t.Start) && now.Sub(t.LastBegan) >= t.Every
	return t.Every > 0 && (!now.Before(t.Due) || misdated) && !r.InFlight() && r.Triggers.Waiting().CatchUps == 0
}

// FireTimer adds the timer's trigger. Anyone's run within the last interval, if it is not known yet,
// makes that trigger unnecessary.
func (r *Record) FireTimer(priority budget.Priority, now time.Time) {
	t := &r.Timer
	if r.CatchUpSince = now.Add(-t.Every); !t.LastBegan.Before(r.CatchUpSince) {
		r.CatchUpSince = t.LastBegan.Add(time.Millisecond)
	}
	r.Add(trigger.Request{Kind: trigger.CatchUp, Priority: priority}, now)
	if t.FiredAt, t.Due = now, now.Add(t.Every-tickJitter); !t.Start.IsZero() {
		t.Due = t.inPhase(now.Add(time.Second))
	}
}

// restart counts the interval from a run that began at the given time. Own means that the timer asked for it.
func (t *Timer) restart(began time.Time, own bool, now time.Time) {
	if t.Every == 0 || !began.After(t.LastBegan) {
		return
	}
	t.LastBegan = began
	switch next := began.Add(t.Every); {
	case own && began.Sub(t.FiredAt) < promptStart, !next.After(now):
	case own && !t.Start.IsZero():
		t.Due = t.inPhase(began)
	default:
		t.Due = t.inPhase(next)
	}
}

// inPhase is the first moment from the given one at which the timer may fire.
func (t Timer) inPhase(from time.Time) time.Time {
	if t.Start.IsZero() {
		return from
	} else if t.Start.After(from) {
		return t.Start
	}
	period := int64(t.Every / time.Second)
	late := (from.Unix() - t.Start.Unix()) % period // time.Sub overflows on a start in the distant past
	return time.Unix(from.Unix()+(period-late)%period, 0).UTC()
}
