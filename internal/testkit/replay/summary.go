package replay

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// Comparison is one workload under every policy.
type Comparison struct {
	Baselines []Result
	NoQuota   Result
	Indexgate Result
}

// Compare replays a workload under every policy. The lag is that of the service's used figure. Only
// indexgate suffers from it, since the others are handed the true budget.
func Compare(ctx context.Context, w Workload, lag time.Duration) (Comparison, error) {
	var c Comparison
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		c.Indexgate, err = Play(ctx, w, Indexgate, lag)
		return err
	})
	group.Go(func() (err error) {
		for _, p := range Baselines() {
			result, err := Play(ctx, w, p, 0)
			if err != nil {
				return err
			}
			c.Baselines = append(c.Baselines, result)
		}
		c.NoQuota, err = Play(ctx, w, NoQuota, 0)
		return err
	})
	err := group.Wait()
	return c, err
}

// Results lists every policy's result, with indexgate's last.
func (c Comparison) Results() []Result {
	return append(slices.Clip(c.Baselines), c.NoQuota, c.Indexgate)
}

// Gain is another policy's wait divided by indexgate's, over several workloads. Above 1, indexgate wins.
type Gain struct {
	Mean   float64 // geometric
	Lowest float64
}

// Gains has a Gain for each measure.
type Gains struct{ Typical, P95, All, Worst Gain }

// Summary is how indexgate did on several workloads of one kind.
type Summary struct {
	Workload string
	Count    int
	// OverBest is against the best baseline for each workload and measure, chosen with hindsight.
	OverBest Gains
	// OverDebounce is against the one debounce that Summarize names.
	OverDebounce Gains
	// UrgentDelay is the most by which urgent95 exceeded that with no quota, in seconds.
	UrgentDelay float64
	// These are sums.
	Lockout        int64
	Cut, Undone    int
	RequestsPerRun float64
}

// Summarize groups comparisons by their workload's name, in the order in which names first appear. The
// last summary is of all kinds, each counting once, and its lowest gains are those of the worst kind.
// It also names the debounce that does best over all kinds, on typical, p95 and all together.
func Summarize(comparisons []Comparison) (summaries []Summary, debounce string) {
	var kinds [][]Comparison
	for _, c := range comparisons {
		i := slices.IndexFunc(kinds, func(kind []Comparison) bool { return kind[0].Indexgate.Workload == c.Indexgate.Workload })
		if i < 0 {
			i, kinds = len(kinds), append(kinds, nil)
		}
		kinds[i] = append(kinds[i], c)
	}
	debounce = bestDebounce(kinds)
	for _, kind := range kinds {
		summaries = append(summaries, summarize(kind[0].Indexgate.Workload, [][]Comparison{kind}, debounce))
	}
	return append(summaries, summarize("all kinds", kinds, debounce)), debounce
}

func bestDebounce(kinds [][]Comparison) (name string) {
	lowest := math.Inf(1)
	for _, baseline := range kinds[0][0].Baselines {
		g := gains(kinds, baseline.Policy)
		if product := g.Typical.Mean * g.P95.Mean * g.All.Mean; strings.HasPrefix(baseline.Policy, "debounce") && product < lowest {
			name, lowest = baseline.Policy, product
		}
	}
	return name
}

func summarize(name string, kinds [][]Comparison, debounce string) Summary {
	s := Summary{Workload: name, OverBest: gains(kinds, ""), OverDebounce: gains(kinds, debounce), UrgentDelay: math.Inf(-1)}
	var requests, runs int
	for _, c := range slices.Concat(kinds...) {
		r := c.Indexgate
		s.Count, s.UrgentDelay = s.Count+1, max(s.UrgentDelay, r.Urgent95-c.NoQuota.Urgent95)
		s.Lockout, s.Cut, s.Undone = s.Lockout+r.Lockout, s.Cut+r.Cut, s.Undone+r.Undone
		requests, runs = requests+r.Requests, runs+r.Runs
	}
	s.RequestsPerRun = float64(requests) / float64(max(runs, 1))
	return s
}

// gains compares indexgate with the named baseline, or with the best one if the name is empty.
func gains(kinds [][]Comparison, baseline string) Gains {
	over := func(wait func(Result) float64) Gain {
		var ofKinds []float64
		for _, kind := range kinds {
			var ratios []float64
			for _, c := range kind {
				best := math.Inf(1)
				for _, r := range c.Baselines {
					if baseline == "" || r.Policy == baseline {
						best = min(best, wait(r))
					}
				}
				// A wait counts as at least a second, so that a workload with none still gives a ratio.
				ratios = append(ratios, max(best, 1)/max(wait(c.Indexgate), 1))
			}
			if len(kinds) == 1 {
				return gainOf(ratios)
			}
			ofKinds = append(ofKinds, gainOf(ratios).Mean)
		}
		return gainOf(ofKinds)
	}
	return Gains{
		Typical: over(func(r Result) float64 { return r.Typical }), P95: over(func(r Result) float64 { return r.P95 }),
		All: over(func(r Result) float64 { return r.All }), Worst: over(func(r Result) float64 { return r.Worst }),
	}
}

func gainOf(ratios []float64) Gain {
	var logs float64
	for _, ratio := range ratios {
		logs += math.Log(ratio)
	}
	return Gain{math.Exp(logs / float64(len(ratios))), slices.Min(ratios)}
}
