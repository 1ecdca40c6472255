package replay

import (
	"cmp"
	"math"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/testkit/searchsim"
)

// Result is how a policy did on a workload. A change waits from its arrival until it is searchable,
// or until the replay ends. Waits are in whole seconds.
type Result struct {
	Workload string `json:"workload"`
	Policy   string `json:"policy"`
	// Typical, P95 and Worst are the median, 95th percentile and maximum of the indexers' mean waits.
	Typical  float64 `json:"typical"`
	P95      float64 `json:"p95"`
	Worst    float64 `json:"worst"`
	All      float64 `json:"all"`      // the mean wait of all changes
	Urgent95 float64 `json:"urgent95"` // the 95th percentile wait of urgent changes
	Spent    int64   `json:"spent"`    // all the runtime used, in seconds
	Lockout  int64   `json:"lockout"`  // seconds in which the budget was spent
	Cut      int     `json:"cut"`      // runs that the quota stopped
	Undone   int     `json:"undone"`   // changes that are not searchable at the end

	Runs int `json:"-"`
	// Requests counts calls of the REST API. The baselines make none: they are handed the truth.
	Requests int `json:"-"`
	// Remaining is the true budget at each SampleEvery.
	Remaining []time.Duration `json:"-"`
	// ByIndexer is each indexer's mean wait, which is zero if it had no changes.
	ByIndexer []float64 `json:"-"`
}

func (s *stage) measure() Result {
	runs := s.sim.Runs()
	var spent time.Duration
	for _, run := range runs {
		spent += cmp.Or(run.Ended, s.clock.Now()).Sub(run.Began)
	}
	r := Result{
		Workload: s.workload.Name, Lockout: budget.Seconds(s.sim.Lockout()), Cut: s.sim.CutRuns(),
		Spent: budget.Seconds(spent), Runs: len(runs), Requests: s.sim.Requests().Total(), Remaining: s.remaining,
	}
	var all, urgent, means []float64
	byIndexer := make([][]float64, len(s.workload.Indexers))
	for i, c := range s.workload.Changes[:s.written] {
		done, searchable := s.sim.Searchable(searchsim.ChangeID(i))
		if !searchable {
			done = s.clock.Now()
			r.Undone++
		}
		wait := (done.Sub(epoch) - c.At).Seconds()
		all, byIndexer[c.Indexer] = append(all, wait), append(byIndexer[c.Indexer], wait)
		if c.Urgent {
			urgent = append(urgent, wait)
		}
	}
	for _, waits := range byIndexer {
		if r.ByIndexer = append(r.ByIndexer, mean(waits)); len(waits) > 0 {
			means = append(means, mean(waits))
		}
	}
	r.Typical, r.P95, r.Worst = percentile(means, 0.5), percentile(means, 0.95), percentile(means, 1)
	r.All, r.Urgent95 = math.Round(mean(all)), percentile(urgent, 0.95)
	return r
}

func mean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += v
	}
	return sum / float64(max(len(values), 1))
}

// percentile returns the value with that share of the values below it, rounded, or zero for none.
// It sorts its argument.
func percentile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return math.Round(values[min(int(share*float64(len(values))), len(values)-1)])
}
