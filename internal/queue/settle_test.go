package queue_test

import (
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/queue"
	"indexgate/internal/run"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/searchsim"
)

// newSettlingRig has the default settle time, alarms, and a service with Azure's look-back.
func newSettlingRig(t *testing.T, indexers ...string) *rig {
	r := newRig(t, searchsim.Config{LookBack: searchsim.LookBack}, indexers...)
	r.clock.Advance(2 * time.Hour)
	r.settle, r.alarms = run.DefaultSettle, &clocktest.Alarms{Clock: r.clock}
	r.restart()
	return r
}

func (r *rig) upload() string {
	r.Helper()
	r.sim.AddChange("docs", 4*time.Second, 1)
	return r.trigger("docs")
}

func TestABurstOfUploadsBecomesOneRunAndNoDocumentIsProcessedTwice(t *testing.T) {
	r := newSettlingRig(t, "docs")
	var last string
	for range 10 {
		r.pass(7 * time.Second)
		last = r.upload()
	}
	quiet := r.clock.Now().Add(30 * time.Second)
	if got := r.expect(last, api.Waiting, "quiet moment"); got.Hold != api.HoldSettling || !got.ExpectedAt.Equal(quiet) {
		t.Errorf("the trigger is %+v", got)
	}
	r.pass(5 * time.Minute) // with no tick
	r.upload()
	r.pass(5 * time.Minute)

	runs := r.sim.RunsOf("docs")
	if len(runs) != 2 || !runs[0].Requested.Equal(quiet) || runs[0].Documents != 10 || runs[1].Documents != 1 {
		t.Errorf("the runs were %+v", runs)
	}
	if n := r.sim.Requests().Total(); n > 8 {
		t.Errorf("11 triggers and 2 runs took %v", r.sim.Requests())
	}
}

func TestASteadyStreamPutsARunOffByFiveMinutes(t *testing.T) {
	r := newSettlingRig(t, "docs")
	began := r.clock.Now()
	for range 40 {
		r.upload()
		r.pass(20 * time.Second)
	}
	if runs := r.sim.RunsOf("docs"); len(runs) != 2 || runs[0].Requested.Sub(began) != 5*time.Minute {
		t.Errorf("the runs were %+v", runs)
	}
}

func TestWhatSetsTheSettleTime(t *testing.T) {
	for name, c := range map[string]struct {
		rule    string
		request queue.Request
		want    time.Duration
	}{
		"urgent skips it":                   {request: queue.Request{Priority: new(budget.Urgent)}},
		"a step's overlaps with it":         {request: queue.Request{Settle: 20 * time.Second, Awaited: true}, want: 30 * time.Second},
		"a step's may be longer":            {request: queue.Request{Settle: 50 * time.Second}, want: 50 * time.Second},
		"a rule turns it off":               {rule: "settle: 0"},
		"a rule's may outlast a tick":       {rule: "settle: 150s", want: 150 * time.Second},
		"a rule makes a trigger urgent":     {rule: "priority: urgent"},
		"unless the trigger says otherwise": {rule: "priority: urgent", request: queue.Request{Priority: new(budget.Normal)}, want: 30 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			r := newSettlingRig(t, "docs")
			if c.rule != "" {
				r.apply("{indexers: docs, " + c.rule + "}")
			}
			began := r.clock.Now()
			r.submit("docs", c.request)
			r.ticks(4)
			if runs := r.sim.RunsOf("docs"); len(runs) != 1 || runs[0].Requested.Sub(began) != c.want {
				t.Errorf("the runs were %+v, want one after %s", runs, c.want)
			}
		})
	}
}

func TestTheNextRunDoesNotWaitForATickOnceTheLastHasEnded(t *testing.T) {
	r := newSettlingRig(t, "docs")
	r.sim.AddChange("docs", 50*time.Second, 1)
	r.submit("docs", queue.Request{Priority: new(budget.Urgent), Estimate: time.Minute})
	r.pass(10 * time.Second)
	r.upload()
	r.pass(2 * time.Minute)
	if runs := r.sim.RunsOf("docs"); len(runs) != 2 || runs[1].Requested.Sub(runs[0].Ended) > 10*time.Second {
		t.Errorf("the runs were %+v", runs)
	}
}

func TestAnAlarmThatIsLostIsMadeUpForByATick(t *testing.T) {
	r := newSettlingRig(t, "docs")
	id := r.upload()
	r.alarms = &clocktest.Alarms{Clock: r.clock}
	r.restart()
	r.ticks(2)
	r.expect(id, api.Succeeded, "")
}

func TestARunThatEndsEarlyDoesNotDelayASettledTrigger(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true, StartDelay: searchsim.Immediately})
	r.settle, r.alarms = run.DefaultSettle, &clocktest.Alarms{Clock: r.clock}
	r.restart()
	r.sim.AddIndexer(searchsim.Indexer{Name: "docs", Overhead: 40 * time.Second})
	for i, length := range []time.Duration{time.Hour, time.Minute, time.Minute} { // The last run was unusually long.
		r.sim.SeedHistory("docs", searchsim.Past{Ago: time.Duration(i+2) * time.Hour, Duration: length, Documents: 1})
	}
	r.sim.StartRun("docs")
	r.trigger("docs")
	r.pass(50 * time.Second) // It settles, and finds the other run in progress.
	id := r.trigger("docs")
	r.every = 10 * time.Second
	r.ticks(1)
	r.pass(25 * time.Second)
	r.expect(id, api.Running, "")
}
