package report

import (
	"cmp"
	"math"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/gate"
	"indexgate/internal/run"
)

// Basis says where a Load comes from. The values are public.
type Basis string

// The bases, from firmest to weakest.
const (
	Measured Basis = "measured" // from runs in the history
	Inferred Basis = "inferred" // failed runs fill the history, so from the indexer's runtime today
	Assumed  Basis = "assumed"  // the fleet's median, or the default
)

// minIdleRuns is how many runs must have found nothing before their length is trusted as the overhead.
const minIdleRuns = 3

// Load is what an indexer costs on a schedule. Fewer runs save their overhead, but not the work on
// documents, which only waits for the next run. Where the history cannot tell the two apart, all of
// a run counts as overhead.
type Load struct {
	PerRun time.Duration // paid by every run
	Work   time.Duration // paid each day, however many runs share it
	Basis  Basis
}

// RunsADay is the most runs that a schedule starts in one window.
func RunsADay(interval time.Duration) int { return int((budget.Window + interval - 1) / interval) }

// Daily is the runtime that the indexer uses in a window. Its runs never overlap.
func (l Load) Daily(interval time.Duration) time.Duration {
	return min(l.PerRun*time.Duration(RunsADay(interval))+l.Work, budget.Window)
}

// Run is the length of an average run.
func (l Load) Run(interval time.Duration) time.Duration {
	return l.PerRun + l.Work/time.Duration(RunsADay(interval))
}

// LoadOf works out a member's load. The spending is the fleet's.
func LoadOf(m *gate.Member, f gate.Fleet, spending Spending) Load {
	h := m.Habit
	switch usual := cmp.Or(m.Costs.Usual, m.Costs.Longest); {
	case h.Idle.Runs >= minIdleRuns || h.Idle.Runs > 0 && usual == 0:
		load := Load{PerRun: run.Bound(h.Idle.Mean(), f.Reading.RunLimit()), Basis: Measured}
		work := h.Working.Runtime - h.Passes.Runtime - time.Duration(h.Working.Runs-h.Passes.Runs)*load.PerRun
		if work > 0 && h.Period > 0 {
			load.Work = budget.FromSeconds(budget.Window.Seconds() * min(shareOf(work, h.Period), 1))
		}
		return load
	case usual > 0:
		return Load{PerRun: usual, Basis: Measured}
	case m.Used > 0 && m.Spacing > 0 && m.Horizon.After(f.Reading.Start):
		// Its runs of today all came before the horizon, and before any lockout.
		runsUntil := func(t time.Time) float64 { return max(1, shareOf(t.Sub(f.Reading.Start), m.Spacing)) }
		runs := runsUntil(m.Horizon)
		if lockout := spending.Lockout; lockout.Blind {
			runs = math.Sqrt(runs * runsUntil(lockout.From)) // errs by the same factor either way
		} else if lockout.Open() {
			runs = runsUntil(lockout.From)
		}
		return Load{PerRun: run.Bound(budget.FromSeconds(m.Used.Seconds()/runs), f.Reading.RunLimit()), Basis: Inferred}
	}
	return Load{PerRun: m.Costs.Estimate(false, run.Peers{Usual: f.Median}, f.Reading.RunLimit()).Length, Basis: Assumed}
}

// Scheduled reports whether Azure starts the member's runs by itself.
func Scheduled(m *gate.Member) bool { return m.Schedule != nil && !m.Disabled }

// Phase is how long after a multiple of its interval, counted from 1970, a schedule starts a run.
// For an interval that divides the day, that is the day's first start.
func Phase(start time.Time, interval time.Duration) time.Duration {
	period := max(int64(interval/time.Second), 1)
	return time.Duration((start.Unix()%period+period)%period) * time.Second // time.Sub overflows on the year 1
}

// PerDocument is the runtime that one document takes, overhead included, or zero if none was processed.
func PerDocument(h gate.Habit) time.Duration {
	if h.Working.Documents <= 0 {
		return 0
	}
	return h.Working.Runtime / time.Duration(h.Working.Documents)
}
