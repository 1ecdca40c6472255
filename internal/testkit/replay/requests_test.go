package replay

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/queue"
	"indexgate/internal/run"
	"indexgate/internal/testkit/searchsim"
)

// These scenarios are requests that the benchmark does not make.

func TestOnABusyDayBulkYieldsAndAWorkflowIsNotHeld(t *testing.T) {
	r := newRig(t, overloaded(2, 1), searchsim.Config{}, 0)
	r.sim.AddIndexer(searchsim.Indexer{Name: "archive", Overhead: time.Minute})
	r.sim.AddIndexer(searchsim.Indexer{Name: "uploads", Overhead: time.Minute})
	r.playTo(day + 12*time.Hour)

	settled := func(request queue.Request, name string) api.Trigger {
		trigger := r.submit(request, name)[0]
		r.playTo(r.elapsed() + run.DefaultSettle + time.Second)
		return r.find(trigger)
	}
	bulk := settled(queue.Request{Priority: new(budget.Bulk)}, "archive")
	if normal := settled(queue.Request{}, "uploads"); bulk.Hold != api.HoldBudget || normal.State != api.Running {
		t.Errorf("bulk is %s (%s) and normal is %s (%s); want only bulk held for the budget", bulk.State, bulk.Why, normal.State, normal.Why)
	}

	for r.sim.Busy(r.busiest()) {
		r.playTo(r.elapsed() + 5*time.Minute)
	}
	if plain := settled(queue.Request{}, r.busiest()); plain.State != api.Waiting {
		t.Fatalf("the busiest indexer's trigger is %s; the scenario needs it held", plain.State)
	}
	if awaited := settled(queue.Request{Awaited: true}, r.busiest()); awaited.State != api.Running {
		t.Errorf("the awaited trigger is %s: %s", awaited.State, awaited.Why)
	}
	r.finish()
	if got := r.find(bulk); got.State != api.Succeeded {
		t.Errorf("in the end bulk is %s: %s", got.State, got.Why)
	}
}

func TestAResetOf800TenantsSpreadsOverDaysWhileUploadsStayFresh(t *testing.T) {
	const tenants = 800
	r := newRig(t, newDice(7).steady(traffic{"reset", tenants, 500, 0.25, 3}), searchsim.Config{}, 0)
	for i := range tenants { // 44 hours in all, and nothing in their history says so
		r.sim.AddIndexer(searchsim.Indexer{Name: r.name(i), Overhead: 10 * time.Second, FullPass: 190 * time.Second, Documents: 50})
	}
	r.playTo(6 * time.Hour)
	r.submit(queue.Request{Reset: true}, "tenant-*")
	got := r.finish()

	perDay := map[int]int{}
	for i := range tenants {
		resets := r.sim.Resets(r.name(i))
		if len(resets) != 1 {
			t.Fatalf("%s was reset %d times", r.name(i), len(resets))
		}
		perDay[int(resets[0].Sub(epoch)/day)]++
	}
	t.Log("resets by day:", perDay)
	if len(perDay) < 3 || perDay[0] < 100 {
		t.Error("want the resets to begin at once, and to spread over three days or more")
	}
	if got.Typical > 120 || got.P95 > 600 || got.Urgent95 > 180 {
		t.Error("uploads did not stay fresh")
	}
}

func TestNoTriggerWaitsForEver(t *testing.T) {
	t.Run("bulk, while ordinary work alone exceeds the quota", func(t *testing.T) {
		r := newRig(t, newDice(7).steady(traffic{"swamped", 40, 400, 1.3, 3}), searchsim.Config{}, 0)
		r.sim.AddIndexer(searchsim.Indexer{Name: "archive", Overhead: 20 * time.Minute})
		r.playTo(22 * time.Hour)
		trigger := r.submit(queue.Request{Priority: new(budget.Bulk)}, "archive")[0]
		r.playTo(2*day + 2*time.Hour)
		if got := r.find(trigger); trigger.State != api.Waiting || got.State != api.Succeeded {
			t.Errorf("it was %s, and two refills later is %s: %s", trigger.State, got.State, got.Why)
		}
	})
	for _, priority := range []budget.Priority{budget.Bulk, budget.Normal, budget.Urgent} {
		t.Run(fmt.Sprint(priority, ", with an estimate past the daily cap"), func(t *testing.T) {
			r := newRig(t, Workload{Days: 1, QuotaSeconds: day.Seconds(), Indexers: []Indexer{{"big", 5400}}}, searchsim.Config{}, time.Hour)
			r.playTo(22 * time.Hour)
			trigger := r.submit(queue.Request{Priority: new(priority), Estimate: 90 * time.Minute}, "big")[0]
			r.finish()
			runs := r.sim.Runs()
			if trigger.Hold != api.HoldBudget || len(runs) != 1 || runs[0].Began.Sub(*trigger.ExpectedAt).Abs() > 2*tick {
				t.Errorf("it was held for %q until %s, and the runs were %+v", trigger.Hold, trigger.ExpectedAt, runs)
			}
		})
	}
}

func TestTheRefillStartsNoStampede(t *testing.T) {
	d := newDice(7)
	w := d.steady(traffic{"stampede", 600, 1, 0, 1})
	w.Changes = nil
	d.deploy(&w, 20*time.Hour)
	for i := range w.Changes { // 30 hours in all, which no history foretells
		w.Changes[i].Work = 3 * time.Minute
	}
	r := newRig(t, w, searchsim.Config{}, 0)
	r.sim.Spend(23 * time.Hour)
	r.playTo(day)
	if waiting := len(r.list().Waiting); waiting < 550 {
		t.Fatalf("only %d wait at the refill", waiting)
	}
	var most int
	for at := day; at < day+time.Hour; at += tick {
		r.playTo(at + tick)
		most = max(most, len(r.list().Running))
	}
	if most < 20 || most > 80 {
		t.Errorf("%d runs were in flight at once; want dozens", most)
	}
	r.finish()
}

func TestWaitingTriggersSayWhyAndAboutWhen(t *testing.T) {
	r := newRig(t, overloaded(2, 1), searchsim.Config{}, 0)
	type promise struct {
		api.Item
		at time.Time
	}
	var promises []promise
	for at := day; at < 2*day; at += 30 * time.Minute {
		r.playTo(at + time.Second)
		for _, item := range r.list().Waiting {
			if item.Why == "" || item.ExpectedAt == nil || item.ExpectedAt.Before(r.clock.Now()) {
				t.Fatalf("at %s a waiting trigger says %+v", r.clock.Now(), item.Trigger)
			}
			promises = append(promises, promise{item, r.clock.Now()})
		}
	}
	r.finish()

	misses, waits := map[api.Hold][]float64{}, map[api.Hold][]float64{}
	for _, p := range promises {
		runs := r.sim.RunsOf(p.Indexer)
		began := runs[slices.IndexFunc(runs, func(run searchsim.Run) bool { return !run.Requested.Before(p.at) })].Requested
		misses[p.Hold] = append(misses[p.Hold], began.Sub(*p.ExpectedAt).Abs().Seconds())
		waits[p.Hold] = append(waits[p.Hold], began.Sub(p.at).Seconds())
	}
	for _, hold := range []api.Hold{api.HoldGathering, api.HoldBudget} {
		miss, wait := percentile(misses[hold], 0.5), percentile(waits[hold], 0.5)
		t.Logf("%s: %d answers; median wait %.0f s; median miss %.0f s; 90th percentile miss %.0f s", hold, len(misses[hold]), wait, miss, percentile(misses[hold], 0.9))
		if len(misses[hold]) < 20 || miss > wait/2 {
			t.Errorf("%s: want the median miss to be under half the median wait", hold)
		}
	}
}

func TestADeploymentLeavesNobodyMuchWorseOffThanUngated(t *testing.T) {
	d := newDice(7)
	w := d.steady(traffic{"deployment", 500, 1500, 0.3, 3})
	d.deploy(&w, day+3*time.Hour)
	r := newRig(t, w, searchsim.Config{}, 0)
	got, ungated := r.finish(), r.ungated(searchsim.Config{})
	r.beats(got, ungated)
	if got.P95 > ungated.P95 || got.Worst > ungated.Worst || got.All > 1.15*ungated.All {
		t.Errorf("p95, worst and all are %.0f, %.0f and %.0f s; ungated, %.0f, %.0f and %.0f s", got.P95, got.Worst, got.All, ungated.P95, ungated.Worst, ungated.All)
	}
}

func TestExpectedTimesFollowTheLine(t *testing.T) {
	for name, request := range map[string]queue.Request{
		"with an estimate": {Estimate: 30 * time.Minute},
		"bulk":             {Estimate: 30 * time.Minute, Priority: new(budget.Bulk)},
	} {
		t.Run(name, func(t *testing.T) {
			w := emptyWorkload("line", 5)
			for range 200 {
				w.addIndexer(1800)
			}
			r := newRig(t, w, searchsim.Config{}, 0)
			r.sim.Spend(23 * time.Hour)
			r.playTo(12 * time.Hour)
			r.submit(request, "tenant-*")
			r.playTo(12*time.Hour + 3*tick)
			promised := r.list().Waiting
			r.finish()

			var dueFirst, late, early int
			for _, item := range promised {
				began := r.sim.RunsOf(item.Indexer)[0].Requested
				if item.ExpectedAt.Equal(epoch.Add(day)) {
					dueFirst++
				}
				if miss := began.Sub(*item.ExpectedAt); miss > 2*time.Hour {
					late++
				} else if miss < -day {
					early++
				}
			}
			t.Logf("%d of %d were due at the first refill; %d began over two hours late, and %d over a day early", dueFirst, len(promised), late, early)
			if len(promised) != 200 || dueFirst > 43 || late > 20 || early > 0 {
				t.Error("want at most 43, a tenth and none")
			}
		})
	}
}
