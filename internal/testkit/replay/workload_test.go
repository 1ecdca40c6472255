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
		got, err := Play(t.Context(), w, Ungated, 0)
		if err != nil || (got.Lockout == 0) != (w.Name == "calm") {
			t.Errorf("%s, ungated, is locked out for %d s (%v)", w.Name, got.Lockout, err)
		}
	}
}

func TestASummaryGoesByTheBestBaselineForEachMeasure(t *testing.T) {
	baselines := []Result{{Policy: "debounce-1s", Typical: 100, P95: 4000}, {Policy: "debounce-2s", Typical: 200, P95: 1000}}
	got, debounce := Summarize([]Comparison{
		{baselines, Result{Urgent95: 80}, Result{Workload: "a", Typical: 10, P95: 500, Urgent95: 95, Runs: 10, Requests: 30, Lockout: 5}},
		{baselines, Result{}, Result{Workload: "b", Typical: 500}},
		{baselines, Result{}, Result{Workload: "a", Typical: 40, P95: 2000, Runs: 30, Requests: 130, Lockout: 7}},
	})
	near := func(g Gain, mean, lowest float64) bool {
		return math.Abs(g.Mean-mean) < 1e-9 && math.Abs(g.Lowest-lowest) < 1e-9
	}
	if len(got) != 3 || debounce != "debounce-2s" {
		t.Fatalf("got %+v against %s", got, debounce)
	}
	if a := got[0]; a.Count != 2 || !near(a.OverBest.Typical, 5, 2.5) || !near(a.OverBest.P95, 1, 0.5) || !near(a.OverDebounce.Typical, 10, 5) ||
		a.UrgentDelay != 15 || a.Lockout != 12 || a.RequestsPerRun != 4 {
		t.Errorf("got %+v", a)
	}
	if all := got[2]; !near(all.OverBest.Typical, 1, 0.2) {
		t.Errorf("each kind must count once: %+v", all)
	}
}
