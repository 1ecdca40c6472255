package fleet

import (
	"cmp"
	"math"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cost"
)

// Basis says where a Load comes from. The values are public.
type Basis string

// The bases.
const (
	Measured Basis = "measured" // from runs in the history
	Inferred Basis = "inferred" // from the indexer's runtime today, because failed runs fill the history
	Assumed  Basis = "assumed"  // the fleet's usual run, or the default
	Given    Basis = "given"    // the user's estimate
)

// Load is what an indexer costs on a schedule.
//
// Take an indexer that runs every 5 minutes for 95 s, of which 5 s is overhead. It uses 7 h 36 min a day.
// Hourly runs bring the overhead down from 24 min to 2 min, but the 7 h 12 min of work on documents
// only waits for the next run, so the indexer still uses 7 h 14 min.
type Load struct {
	// PerRun is paid by every run: the overhead, or the whole run if each one reads the whole source.
	PerRun time.Duration
	// Work is a day's work on new and changed documents, however many runs share it.
	Work  time.Duration
	Basis Basis
}

// Daily is the runtime that the indexer uses in a day. Its runs never overlap.
func (l Load) Daily(interval time.Duration) time.Duration {
	return min(l.PerRun*time.Duration(RunsADay(interval))+l.Work, budget.Window)
}

// Run is the length of an average run.
func (l Load) Run(interval time.Duration) time.Duration {
	return l.PerRun + l.Work/time.Duration(RunsADay(interval))
}

// Guessed reports whether the history had no run to measure, so that the work on documents is unknown.
func (l Load) Guessed() bool { return l.Basis == Inferred || l.Basis == Assumed }

// LoadOf works out a member's load.
func (s Snapshot) LoadOf(m *Member) Load {
	limit := s.Reading.RunLimit()
	switch {
	case m.UsualRun() > 0:
		return m.measuredLoad()
	case m.Used > 0 && m.Spacing > 0 && m.Horizon.After(s.Reading.Start):
		// The runs that used its runtime all came before the horizon, and before any lockout.
		runsUntil := func(t time.Time) float64 { return max(1, t.Sub(s.Reading.Start).Seconds()/m.Spacing.Seconds()) }
		runs := runsUntil(m.Horizon)
		if lockout := s.Spent.Lockout; lockout.StartUnknown {
			runs = math.Sqrt(runs * runsUntil(lockout.From)) // the geometric mean of the two bounds
		} else if lockout.Open() {
			runs = runsUntil(lockout.From)
		}
		return Load{PerRun: cost.Bound(budget.FromSeconds(m.Used.Seconds()/runs), limit), Basis: Inferred}
	}
	return Load{PerRun: m.Costs.Estimate(false, s.Peers, limit).Length, Basis: Assumed}
}

// UsualRun is the length of the member's usual run, or zero if its history shows none.
func (m *Member) UsualRun() time.Duration {
	return cmp.Or(m.Costs.Usual, m.Costs.Longest, m.Costs.Overhead)
}

// measuredLoad counts as work whatever the history does not show to be overhead, so that a plan never
// promises a saving that may not come.
func (m *Member) measuredLoad() Load {
	t, overhead := m.Totals, max(m.Costs.Overhead, time.Second)
	repeatsWork := m.Source.LacksChangeTracking() || m.Source.Name == "" && t.SameDocuments || t.Stuck > 0
	switch {
	case repeatsWork || t.Runs == 0: // with no run that got anywhere, each one starts again
	case t.Period > 0:
		work := max(t.CatchUpTime-time.Duration(t.CatchUps)*overhead, 0)
		return Load{overhead, budget.FromSeconds(budget.Window.Seconds() * min(work.Seconds()/t.Period.Seconds(), 1)), Measured}
	case m.Schedule != nil && m.Costs.Usual > 0:
		return Load{overhead, max(m.Costs.Usual-overhead, 0) * time.Duration(RunsADay(m.Schedule.Interval)), Measured}
	}
	return Load{PerRun: m.UsualRun(), Basis: Measured}
}
