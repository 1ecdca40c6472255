package replay

import (
	"math"
	"reflect"
	"testing"
)

func TestGeneratedWorkloadsRepeatAndAreWhatTheirNamesSay(t *testing.T) {
	t.Parallel()
	workloads := Generate(3)
	if !reflect.DeepEqual(workloads, Generate(3)) || reflect.DeepEqual(workloads[0], Generate(4)[0]) {
		t.Error("want the same workloads from one seed, and others from another")
	}
	for _, w := range workloads {
		if err := w.check(); err != nil {
			t.Errorf("%s: %v", w.Name, err)
		}
		got, err := Play(t.Context(), w, Ungated)
		if err != nil || (got.Lockout == 0) != (w.Name == "calm") {
			t.Errorf("%s, ungated, is locked out for %d s (%v)", w.Name, got.Lockout, err)
		}
	}
}

func TestASummaryGoesByTheBestBaselineForEachMeasure(t *testing.T) {
	baselines := []Result{{Typical: 100, P95: 4000}, {Typical: 200, P95: 1000}}
	got := Summarize([]Comparison{
		{baselines, Result{Workload: "a", Typical: 10, P95: 500, Runs: 10, Requests: 30, Lockout: 5}},
		{baselines, Result{Workload: "b"}},
		{baselines, Result{Workload: "a", Typical: 40, P95: 2000, Runs: 30, Requests: 130, Lockout: 7}},
	})
	near := func(s Spread, mean, highest float64) bool {
		return math.Abs(s.Mean-mean) < 1e-9 && s.Highest == highest
	}
	if a := got[0]; len(got) != 2 || a.Count != 2 || !near(a.Typical, 0.2, 0.4) || !near(a.P95, 1, 2) || a.Lockout != 12 || a.RequestsPerRun != 4 {
		t.Errorf("got %+v", got)
	}
}
