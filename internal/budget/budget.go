// Package budget holds the daily runtime budget and the rule that decides whether runs may start.
// It does no I/O and reads no clock.
package budget

import "time"

// Window is the length of the period that a quota covers.
const Window = 24 * time.Hour

// The time limits of a single run, on the tiers with a quota and on the dedicated tiers. They are constants because
// the limits.maxRunTime that the service reports is unreliable.
const (
	SharedRunLimit    = 2 * time.Hour
	DedicatedRunLimit = 24 * time.Hour
)

// Budget is one reading of the quota's state. All its times are on the service's clock.
type Budget struct {
	At    time.Time `json:"at,omitzero"`    // when it was read
	Start time.Time `json:"start,omitzero"` // the window's beginning
	End   time.Time `json:"end,omitzero"`   // the window's end, when the refill is due

	// Limited is false where there is neither a quota nor a cap; Quota and Remaining are then zero.
	Limited   bool          `json:"limited,omitempty"`
	Quota     time.Duration `json:"quota,omitempty"`
	Remaining time.Duration `json:"remaining,omitempty"` // never negative
	// CapOnly means that the service has no quota, and that the limit is a daily cap.
	CapOnly bool `json:"capOnly,omitempty"`
	// Exhausted means that the service itself reports no runtime left, so it refuses runs. A cap never sets it.
	Exhausted bool `json:"exhausted,omitempty"`

	Used        time.Duration `json:"used,omitempty"`
	UsedUnknown bool          `json:"usedUnknown,omitempty"`
}

// Figures are the service's numbers, in seconds, each nil where it was null or absent.
type Figures struct {
	Used, Remaining, Quota *float64
	Start, End             time.Time
}

// StatesQuota reports whether the service lists a quota among its limits.
func (f Figures) StatesQuota() bool { return f.Quota != nil && *f.Quota > 0 }

// New builds a budget from the service's figures. If they have neither remaining seconds nor a stated quota, the
// service has no quota. Negative used seconds mean that the usage is unknown. If they have no window, it is the
// current UTC day.
func New(at time.Time, f Figures) Budget {
	b := Budget{At: at.UTC(), Start: f.Start.UTC(), End: f.End.UTC(), UsedUnknown: f.Used == nil || *f.Used < 0}
	if b.End.IsZero() {
		b.End = b.At.Truncate(Window).Add(Window)
	}
	if b.Start.IsZero() {
		b.Start = b.End.Add(-Window)
	}
	if !b.UsedUnknown {
		b.Used = FromSeconds(*f.Used)
	}
	if f.Remaining == nil && f.StatesQuota() && !b.UsedUnknown {
		f.Remaining = new(*f.Quota - *f.Used)
	}
	if f.Remaining == nil {
		return b
	}
	remaining := FromSeconds(*f.Remaining)
	b.Limited, b.Exhausted, b.Remaining = true, remaining <= 0, max(remaining, 0)
	b.Quota = max(b.Used+remaining, b.Remaining)
	if f.StatesQuota() {
		b.Quota = max(FromSeconds(*f.Quota), b.Remaining)
		if b.UsedUnknown {
			b.Used, b.UsedUnknown = b.Quota-remaining, false
		}
	}
	return b
}

// Capped returns the budget under a daily cap, which acts as a smaller quota. Zero is no cap.
// Where UsedUnknown is set, the caller must first supply its own measure through WithUsed.
func (b Budget) Capped(limit time.Duration) Budget {
	if limit <= 0 {
		return b
	}
	left := max(limit-b.Used, 0)
	if b.Limited {
		b.Quota, b.Remaining = min(b.Quota, limit), min(b.Remaining, left)
		return b
	}
	b.Limited, b.CapOnly, b.Quota, b.Remaining = true, true, limit, left
	return b
}

// RunLimit is the longest that one run can last on this service.
func (b Budget) RunLimit() time.Duration {
	if b.CapOnly || !b.Limited && !b.At.IsZero() {
		return DedicatedRunLimit
	}
	return SharedRunLimit
}

// WithUsed fills in the used runtime, if the service did not report it.
func (b Budget) WithUsed(measured time.Duration) Budget {
	if b.UsedUnknown {
		b.Used, b.UsedUnknown = measured, false
		if b.Limited {
			b.Quota = b.Remaining + measured
		}
	}
	return b
}

// UpdatedFrom updates b from a newer reading that gives only the service's remaining runtime, as an indexer's status does.
// It reports false if the two cannot be combined, for example because a refill came between them.
func (b Budget) UpdatedFrom(partial Budget) (Budget, bool) {
	if !b.Limited || !partial.Limited || !b.End.Equal(partial.End) || partial.Remaining > b.Remaining {
		return b, false
	}
	b.Used += b.Remaining - partial.Remaining
	b.At, b.Remaining, b.Exhausted = partial.At, partial.Remaining, partial.Exhausted
	return b, true
}

// Within returns how much of a run that starts at b.At falls in b's window. If the refill is overdue, all of it does,
// because the service still charges runs to the old window.
func (b Budget) Within(runtime time.Duration) time.Duration {
	if left := b.End.Sub(b.At); left > 0 {
		return min(runtime, left)
	}
	return runtime
}
