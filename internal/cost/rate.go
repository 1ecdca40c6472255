package cost

import (
	"cmp"
	"math"
	"time"

	"indexgate/internal/budget"
)

// This file extends the cost model from documents to triggers, which are all that the queue can count
// before a run begins.

// peerTriggers is how many of an indexer's own triggers it takes to count for as much as its peers' figure.
const peerTriggers = 3

// Served sums an indexer's recent ordinary runs: how many there were, how many triggers they served,
// and how long they took. Older runs count for less.
type Served struct {
	Runs     float64 `json:"runs"`
	Triggers float64 `json:"triggers"`
	Seconds  float64 `json:"seconds"`
}

// Add returns the sums after one more run.
func (s Served) Add(length time.Duration, triggers int) Served {
	add := func(sum, more float64) float64 { return math.Round((sum*(1-1.0/recentRuns)+more)*100) / 100 }
	return Served{add(s.Runs, 1), add(s.Triggers, float64(triggers)), add(s.Seconds, length.Seconds())}
}

// work is the seconds that the runs spent on documents.
func (s Served) work(overhead time.Duration) float64 {
	return max(0, s.Seconds-s.Runs*overhead.Seconds())
}

// Rate splits the expected length of an ordinary run in two. Overhead is paid once, so triggers that
// share a run save it. PerTrigger is the work that each trigger brings, which no waiting saves.
type Rate struct {
	Overhead   time.Duration `json:"overhead,omitempty"`
	PerTrigger time.Duration `json:"perTrigger,omitempty"`
}

// Length is the expected length of a run that serves so many triggers, with no time limit.
func (r Rate) Length(triggers int) time.Duration {
	return r.Overhead + budget.FromSeconds(float64(triggers)*r.PerTrigger.Seconds())
}

// Rate gives the indexer's rate. Its work is blended with its peers', so that one long run does not
// pass for a habit.
func (m *Model) Rate(peers Peers) Rate {
	overhead, theirs := m.overhead(peers), cmp.Or(peers.Rate.PerTrigger, TypicalDocument)
	work := (m.Served.work(overhead) + peerTriggers*theirs.Seconds()) / (m.Served.Triggers + peerTriggers)
	return Rate{overhead, budget.FromSeconds(work)}
}

// overhead stands in for an Overhead that the history does not show, as when all its runs are alike.
func (m *Model) overhead(peers Peers) time.Duration {
	usual := cmp.Or(m.Usual, peers.Usual)
	return cmp.Or(m.Overhead, min(peers.Rate.Overhead, usual), usual/2, TypicalDocument)
}

// EstimateFor is Estimate for a run that serves so many triggers. An ordinary run is priced by the
// indexer's rate, or by its usual run if that is more, since this figure guards the budget.
func (m *Model) EstimateFor(triggers int, reset bool, peers Peers, limit time.Duration) Estimate {
	estimate := m.Estimate(reset, peers, limit)
	if reset || m.PassDue || m.Unfinished {
		return estimate
	}
	if usual := m.Served.Triggers / max(m.Served.Runs, 1); float64(triggers) < usual {
		estimate.Length = budget.FromSeconds(estimate.Length.Seconds() * float64(triggers) / usual)
	}
	if triggers > 1 || m.Served.Triggers > m.Served.Runs { // or else a run for one trigger is the usual run
		estimate.Length = Bound(max(estimate.Length, m.Rate(peers).Length(triggers)), limit)
	}
	return estimate
}
