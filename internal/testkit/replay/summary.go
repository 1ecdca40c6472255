package replay

import (
	"context"
	"math"
)

// Comparison is one workload under every policy.
type Comparison struct {
	Baselines []Result
	Indexgate Result
}

// Spread is a figure over several workloads of one name.
type Spread struct {
	Mean    float64 // geometric
	Highest float64
}

// Summary is how indexgate did on several workloads of one name.
type Summary struct {
	Workload string
	Count    int
	// These are its wait over that of the best baseline for the measure, so less is better.
	Typical, P95, Worst, All Spread
	Urgent95                 Spread // in seconds
	// These are sums.
	Lockout        int64
	Cut, Undone    int
	RequestsPerRun float64
}

// Summarize groups comparisons by their workload's name, in the order in which names first appear.
func Summarize(comparisons []Comparison) []Summary {
	var names []string
	groups := map[string][]Comparison{}
	for _, c := range comparisons {
		name := c.Indexgate.Workload
		if groups[name] == nil {
			names = append(names, name)
		}
		groups[name] = append(groups[name], c)
	}
	summaries := make([]Summary, len(names))
	for i, name := range names {
		summaries[i] = summarize(name, groups[name])
	}
	return summaries
}

func summarize(name string, group []Comparison) Summary {
	// A wait counts as at least a second, so that a workload with none still gives a ratio.
	over := func(figure func(Comparison) float64) (s Spread) {
		var logs float64
		for _, c := range group {
			logs, s.Highest = logs+math.Log(figure(c)), max(s.Highest, figure(c))
		}
		s.Mean = math.Exp(logs / float64(len(group)))
		return s
	}
	against := func(wait func(Result) float64) Spread {
		return over(func(c Comparison) float64 {
			best := math.Inf(1)
			for _, baseline := range c.Baselines {
				best = min(best, wait(baseline))
			}
			return max(wait(c.Indexgate), 1) / max(best, 1)
		})
	}
	s := Summary{
		Workload: name, Count: len(group),
		Typical:  against(func(r Result) float64 { return r.Typical }),
		P95:      against(func(r Result) float64 { return r.P95 }),
		Worst:    against(func(r Result) float64 { return r.Worst }),
		All:      against(func(r Result) float64 { return r.All }),
		Urgent95: over(func(c Comparison) float64 { return c.Indexgate.Urgent95 }),
	}
	var requests, runs int
	for _, c := range group {
		r := c.Indexgate
		s.Lockout, s.Cut, s.Undone = s.Lockout+r.Lockout, s.Cut+r.Cut, s.Undone+r.Undone
		requests, runs = requests+r.Requests, runs+r.Runs
	}
	s.RequestsPerRun = float64(requests) / float64(max(runs, 1))
	return s
}

// Compare replays a workload under every policy.
func Compare(ctx context.Context, w Workload) (Comparison, error) {
	var c Comparison
	for _, p := range Baselines() {
		result, err := Play(ctx, w, p)
		if err != nil {
			return c, err
		}
		c.Baselines = append(c.Baselines, result)
	}
	var err error
	c.Indexgate, err = Play(ctx, w, Indexgate)
	return c, err
}
