package budget

import "time"

// Lockout is the stretch in which the service may have refused or stopped runs: from the last reading
// above zero to the confirmed refill. The zero value is no lockout.
type Lockout struct {
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"` // zero until the service confirms the refill
	// Blind means that no reading above zero came before it, so From is only the window's beginning.
	Blind bool `json:"blind,omitempty"`
}

// Open reports whether the lockout has begun and no refill has been confirmed.
func (l Lockout) Open() bool { return !l.From.IsZero() && l.Until.IsZero() }

// Covers reports whether t falls in the lockout.
func (l Lockout) Covers(t time.Time) bool {
	return !l.From.IsZero() && !t.Before(l.From) && (l.Until.IsZero() || t.Before(l.Until))
}

// MaxLag is how far behind the service's figures are assumed to be, at most.
const MaxLag = 15 * time.Minute

// OwnRuns is the runtime of our own that the service may not have reported yet.
type OwnRuns struct {
	At time.Time
	// Recent is the runtime of the runs that were in flight at At, or had ended within MaxLag of it.
	Recent time.Duration
	// InFlight is how many runs have gone on since At.
	InFlight int
}

func (o OwnRuns) until(t time.Time) time.Duration {
	return o.Recent + time.Duration(o.InFlight)*min(max(0, t.Sub(o.At)), Window)
}

// Watch is what a series of readings shows about when the quota was spent.
type Watch struct {
	Last    Budget  `json:"last,omitzero"`
	Lockout Lockout `json:"lockout,omitzero"` // the latest one

	// Fall is how far the remaining figure fell in about the last MaxLag. As much again may be
	// unreported, which is all that is known of other people's runs.
	Fall time.Duration `json:"fall,omitempty"`
	// Latest is the last reading above zero.
	Latest Margin `json:"latest,omitzero"`
	// BeforeRefill is the last such reading before the latest refill, which was noticed at RefilledAt.
	BeforeRefill Margin    `json:"beforeRefill,omitzero"`
	RefilledAt   time.Time `json:"refilledAt,omitzero"`
}

// Margin is what a reading showed to be left, less all the runtime that may have been unreported then.
type Margin struct {
	At    time.Time     `json:"at"`
	Spare time.Duration `json:"spare"`
}

const (
	// longestRace is how much older a reading can be than the last, and still have lost a race with it.
	longestRace = time.Hour
	// lateRefill is how long before a window a reading still dates a lockout that runs on into that window.
	lateRefill = 10 * time.Minute
)

// Observe adds a reading of the service's own, uncapped budget.
func (w Watch) Observe(b Budget, own OwnRuns) Watch {
	if b.lostRaceWith(w.Last) {
		return w
	}
	// After a wrong Date, or a clock that was set back, nothing may stay dated in the future.
	for _, t := range []*time.Time{&w.Last.At, &w.Lockout.From, &w.Lockout.Until, &w.Latest.At, &w.BeforeRefill.At, &w.RefilledAt} {
		if t.After(b.At) {
			*t = b.At
		}
	}
	switch {
	case b.Exhausted && !w.Lockout.Open() && w.Last.At.After(b.Start.Add(-lateRefill)):
		w.Lockout = Lockout{From: w.Last.At}
	case b.Exhausted && !w.Lockout.Open():
		w.Lockout = Lockout{From: b.Start, Blind: true}
	case !b.Exhausted && w.Lockout.Open():
		w.Lockout.Until = b.At
	}
	if b.refilledSince(w.Last) {
		if !w.Last.Exhausted { // our runs went on spending until the refill
			w.Latest.Spare = w.Last.Remaining - own.until(b.At) - w.Fall
		}
		// The window can turn a little before its refill comes. The two then count as one event.
		if b.At.Sub(w.RefilledAt) > longestRace || w.BeforeRefill.Spare > 0 {
			w.BeforeRefill = w.Latest
		}
		w.RefilledAt = b.At
	}
	gap := min(b.At.Sub(w.Last.At), MaxLag)
	fell := min(max(0, w.Last.Remaining-b.Remaining), maxPace*gap)
	w.Fall = fell + time.Duration(float64(w.Fall)*(1-float64(gap)/float64(MaxLag))).Truncate(time.Millisecond)
	if !b.Exhausted {
		w.Latest = Margin{At: b.At, Spare: b.Remaining - own.until(b.At) - w.Fall}
	}
	w.Last = b
	return w
}

// lostRaceWith reports whether b was taken before last and only arrived after it. Its time alone is no
// proof of that, since a Date can be wrong, so its figures must be older too.
func (b Budget) lostRaceWith(last Budget) bool {
	age := last.At.Sub(b.At)
	olderFigures := b.End.Before(last.End) || b.End.Equal(last.End) && b.Remaining > last.Remaining
	return age > 0 && age < longestRace && olderFigures
}

// refilledSince reports whether the figures may have started afresh. Readings that race can differ a little.
func (b Budget) refilledSince(last Budget) bool {
	return last.Limited && (b.End.Sub(last.End) > Window/2 || b.Remaining > last.Remaining+time.Minute || last.Exhausted && !b.Exhausted)
}

// Evidence is what the readings say about the budget at a past moment.
type Evidence int

// The kinds of evidence.
const (
	HadBudget Evidence = iota // the quota was not spent
	TooEarly                  // later readings will tell
	RanOut                    // the figure reached zero soon afterwards, so the quota may have been spent
	Erased                    // a refill came first, so no reading will ever tell
)

// At says whether there was budget left at t. A reading above zero proves it in two ways: by a margin
// of more than the given allowance, or by being taken MaxLag or more after t.
func (w Watch) At(t time.Time, allowance time.Duration) Evidence {
	reading, otherwise := w.Latest, TooEarly
	if t.Before(w.RefilledAt) {
		reading, otherwise = w.BeforeRefill, Erased
	} else if w.Lockout.Open() {
		otherwise = RanOut
	}
	if !w.Last.Limited || reading.Spare > allowance || !reading.At.Before(t.Add(MaxLag)) {
		return HadBudget
	}
	return otherwise
}
