package budget

import "time"

// Ledger compares the runtime of our own runs with the used runtime that the service reports. If the service reports
// more, the difference is other people's runs. If it reports less, the difference is runtime that it has not counted
// yet, because its figure lags or omits runs in flight.
type Ledger struct {
	Start time.Time     `json:"start,omitzero"` // of the window
	Used  time.Duration `json:"used,omitempty"` // at the last reading
	// Base is our all-time runtime at the window's first reading, and Own is our runtime since then.
	Base time.Duration `json:"base,omitempty"`
	Own  time.Duration `json:"own,omitempty"`
	// Others is other people's runtime: the largest amount by which Used has exceeded Own.
	Others     time.Duration `json:"others,omitempty"`
	Unreported time.Duration `json:"unreported,omitempty"`
	// OthersSeenAt is when a reading last showed runtime that is not ours, beyond what rounding explains.
	OthersSeenAt time.Time `json:"othersSeenAt,omitzero"`
	// Recent is as in OwnRuns, at the last reading, which was taken at At.
	At     time.Time     `json:"at,omitzero"`
	Recent time.Duration `json:"recent,omitempty"`

	// Pace is the average number of other people's runs in flight between the last two samples, and Streak is how
	// long such runs have gone on without a break. Quiet counts the readings since Others last grew.
	SampledAt time.Time     `json:"sampledAt,omitzero"`
	Sampled   time.Duration `json:"sampled,omitempty"`
	Pace      float64       `json:"pace,omitempty"`
	Streak    time.Duration `json:"streak,omitempty"`
	Quiet     int           `json:"quiet,omitempty"`
}

const (
	// Readings closer than this are too coarse to give a pace.
	minSample = 30 * time.Second
	// maxPace bounds Pace. A larger jump in the figure is runtime reported late, not that many runs at once.
	maxPace = 32
	// Other people's runs are expected to continue for as long as they have already lasted, up to maxStreak.
	maxStreak = time.Hour
	// After this many readings with no growth, others' runs have ended.
	quietReadings = 3
)

// Observe returns the ledger after a reading, and how much other people's runtime has grown since the previous one.
// Total is our all-time runtime, and recent is the part of it that the service may not have counted yet.
func (l Ledger) Observe(b Budget, total, recent time.Duration) (Ledger, time.Duration) {
	if !b.Start.Equal(l.Start) || b.Used < l.Used {
		return Ledger{Start: b.Start, Used: b.Used, Base: total, Others: b.Used, At: b.At, Recent: recent, SampledAt: b.At, Sampled: b.Used}, 0
	}
	l.Used, l.Own, l.At, l.Recent = b.Used, max(0, total-l.Base), b.At, recent
	if b.UsedUnknown {
		return l, 0
	}
	growth := max(0, b.Used-l.Own-l.Others)
	if l.Others += growth; growth > 2*time.Second {
		l.OthersSeenAt = b.At
	}
	l.Unreported = min(l.Own+l.Others-b.Used, recent)
	if l.Quiet++; growth > 0 {
		l.Quiet = 0
	}
	if interval := b.At.Sub(l.SampledAt); interval >= minSample || interval < 0 {
		l.Pace, l.Streak = min(maxPace, (l.Others-l.Sampled).Seconds()/interval.Seconds()), l.Streak+interval
		if l.Pace <= 0 || interval < 0 || interval > MaxLag {
			l.Pace, l.Streak = 0, 0
		}
		l.SampledAt, l.Sampled = b.At, l.Others
	}
	if l.Quiet >= quietReadings {
		l.Pace, l.Streak, l.Quiet = 0, 0, quietReadings
	}
	return l, growth
}

// Committed is the runtime to subtract from the reading, apart from what our own runs in flight will still use:
// runtime that the service has not counted yet, and what other people's runs are expected to use.
func (l Ledger) Committed(b Budget) time.Duration {
	if b.Exhausted { // the service is stopping every run
		return 0
	}
	return l.Unreported + time.Duration(l.Pace*float64(b.Within(min(l.Streak, maxStreak))))
}

// OwnIn is our own runtime in the window of b.
func (l Ledger) OwnIn(b Budget) time.Duration {
	if !b.Start.Equal(l.Start) {
		return 0
	}
	return l.Own
}
