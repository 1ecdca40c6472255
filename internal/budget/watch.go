package budget

import "time"

// Lockout is the period in which the service may have refused or stopped runs. It lasts from the last reading that
// showed budget left until the service confirms the refill. The zero value means that there was none.
type Lockout struct {
	From  time.Time `json:"from,omitzero"`
	Until time.Time `json:"until,omitzero"` // zero until the service confirms the refill
	// StartUnknown means that no earlier reading showed budget left. The true start is then unknown, and From is the
	// beginning of the window.
	StartUnknown bool `json:"blind,omitempty"`
}

// Open reports whether the lockout has begun and no refill has been confirmed.
func (l Lockout) Open() bool { return !l.From.IsZero() && l.Until.IsZero() }

// Covers reports whether t falls in the lockout.
func (l Lockout) Covers(t time.Time) bool {
	return !l.From.IsZero() && !t.Before(l.From) && (l.Until.IsZero() || t.Before(l.Until))
}

// MaxLag is the longest that the service is assumed to take to count runtime in its figures.
const MaxLag = 15 * time.Minute

// OwnRuns is the runtime of our own that the service may not have reported yet.
type OwnRuns struct {
	At time.Time
	// Recent is the runtime of the runs that were in flight at At, or had ended within MaxLag of it.
	Recent time.Duration
	// InFlight is how many runs were in flight at At. They are assumed to have continued since.
	InFlight int
}

func (o OwnRuns) until(t time.Time) time.Duration {
	return o.Recent + time.Duration(o.InFlight)*min(max(0, t.Sub(o.At)), Window)
}

// Watch is what a series of readings shows about when the quota was spent.
type Watch struct {
	Last    Budget  `json:"last,omitzero"`
	Lockout Lockout `json:"lockout,omitzero"` // the latest one

	// RecentDrop is how much the remaining runtime dropped in about the last MaxLag. The same amount again is assumed to be
	// uncounted, which is the only estimate available for other people's runs.
	RecentDrop time.Duration `json:"fall,omitempty"`
	// Latest is the last reading that showed budget left.
	Latest Margin `json:"latest,omitzero"`
	// BeforeRefill is the last such reading before the latest refill, which was noticed at RefilledAt.
	BeforeRefill Margin    `json:"beforeRefill,omitzero"`
	RefilledAt   time.Time `json:"refilledAt,omitzero"`
}

// Margin is the runtime that a reading showed to be left, minus all that the service may not have counted yet.
type Margin struct {
	At    time.Time     `json:"at"`
	Spare time.Duration `json:"spare"`
}

const (
	// maxReorderDelay is the longest that a reply is assumed to be overtaken by a newer one.
	maxReorderDelay = time.Hour
	// lateRefill allows for a refill that comes after the window has changed. A reading taken up to this long before
	// the window began can still mark the start of a lockout.
	lateRefill = 10 * time.Minute
)

// Observe adds a reading of the service's own, uncapped budget.
func (w Watch) Observe(b Budget, own OwnRuns) Watch {
	if b.arrivedLateAfter(w.Last) {
		return w
	}
	// A wrong Date header, or a clock that was set back, can leave times in the future. Move them back to now.
	for _, t := range []*time.Time{&w.Last.At, &w.Lockout.From, &w.Lockout.Until, &w.Latest.At, &w.BeforeRefill.At, &w.RefilledAt} {
		if t.After(b.At) {
			*t = b.At
		}
	}
	switch {
	case b.Exhausted && !w.Lockout.Open() && w.Last.At.After(b.Start.Add(-lateRefill)):
		w.Lockout = Lockout{From: w.Last.At}
	case b.Exhausted && !w.Lockout.Open():
		w.Lockout = Lockout{From: b.Start, StartUnknown: true}
	case !b.Exhausted && w.Lockout.Open():
		w.Lockout.Until = b.At
	}
	if b.refilledSince(w.Last) {
		if !w.Last.Exhausted { // our runs went on spending until the refill
			w.Latest.Spare = w.Last.Remaining - own.until(b.At) - w.RecentDrop
		}
		// The window can change a little before its refill comes. The two then count as one event.
		if b.At.Sub(w.RefilledAt) > maxReorderDelay || w.BeforeRefill.Spare > 0 {
			w.BeforeRefill = w.Latest
		}
		w.RefilledAt = b.At
	}
	gap := min(b.At.Sub(w.Last.At), MaxLag)
	fell := min(max(0, w.Last.Remaining-b.Remaining), maxPace*gap)
	w.RecentDrop = fell + time.Duration(float64(w.RecentDrop)*(1-float64(gap)/float64(MaxLag))).Truncate(time.Millisecond)
	if !b.Exhausted {
		w.Latest = Margin{At: b.At, Spare: b.Remaining - own.until(b.At) - w.RecentDrop}
	}
	w.Last = b
	return w
}

// arrivedLateAfter reports whether b was taken before last, although it arrived afterwards. A Date header can be
// wrong, so b's figures must be older as well as its time.
func (b Budget) arrivedLateAfter(last Budget) bool {
	age := last.At.Sub(b.At)
	olderFigures := b.End.Before(last.End) || b.End.Equal(last.End) && b.Remaining > last.Remaining
	return age > 0 && age < maxReorderDelay && olderFigures
}

// refilledSince reports whether the budget may have been refilled since last. It ignores a small rise, which
// concurrent readings can show.
func (b Budget) refilledSince(last Budget) bool {
	return last.Limited && (b.End.Sub(last.End) > Window/2 || b.Remaining > last.Remaining+time.Minute || last.Exhausted && !b.Exhausted)
}

// Evidence is what the readings say about the budget at a past moment.
type Evidence int

// The kinds of evidence.
const (
	HadBudget  Evidence = iota // the quota was not spent
	TooEarly                   // a later reading will settle it
	RanOut                     // the figure reached zero soon afterwards, so the quota may have been spent
	Unknowable                 // a refill came first, so no reading can settle it
)

// EvidenceAt says whether there was budget left at t. A later reading with budget left proves that there was, if its margin
// is more than the allowance, or if it was taken at least MaxLag after t.
func (w Watch) EvidenceAt(t time.Time, allowance time.Duration) Evidence {
	reading, otherwise := w.Latest, TooEarly
	if t.Before(w.RefilledAt) {
		reading, otherwise = w.BeforeRefill, Unknowable
	} else if w.Lockout.Open() {
		otherwise = RanOut
	}
	if !w.Last.Limited || reading.Spare > allowance || !reading.At.Before(t.Add(MaxLag)) {
		return HadBudget
	}
	return otherwise
}
