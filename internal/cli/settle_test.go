package cli_test

import (
	"testing"
	"time"

	"indexgate/internal/testkit/searchsim"
)

func TestSettlingKeepsTheNextRunFromRepeatingDocuments(t *testing.T) {
	onBothPaths(t, searchsim.Config{LookBack: 30 * time.Second, StartDelay: searchsim.Immediately}, func(r *rig) {
		r.run(with{"on-low": "wait"}).want(0, "outcome=succeeded", "allowed=true", "documents-processed=100")
		r.run(nil).want(0, "outcome=succeeded", "documents-processed=0")
	})
}

func TestHowLongAStepSettles(t *testing.T) {
	for name, c := range map[string]struct {
		inputs with
		want   time.Duration
	}{
		"by default":               {nil, 30 * time.Second},
		"as asked":                 {with{"settle": "2m"}, 2 * time.Minute},
		"not at all":               {with{"settle": "0"}, 0},
		"not when urgent":          {with{"priority": "urgent"}, 0},
		"a tenth of the timeout":   {with{"timeout": "100s"}, 10 * time.Second},
		"before a reset of course": {with{"reset": "true"}, 30 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, searchsim.Config{}, func(r *rig) {
				began := time.Now()
				r.run(c.inputs)
				if got := r.sim.RunsOf("docs")[0].Requested.Sub(began); got != c.want {
					r.Errorf("the run was asked for after %s, want %s", got, c.want)
				}
			})
		})
	}
}

func TestTheStepsSettleOverlapsWithTheFunctions(t *testing.T) {
	for _, c := range []struct {
		function, step string
		want           time.Duration
	}{{"30s", "30s", 30 * time.Second}, {"0", "45s", 45 * time.Second}, {"2m", "30s", 2 * time.Minute}, {"0", "0", 0}} {
		host(t, searchsim.Config{}, map[string]string{"INDEXGATE_SETTLE": c.function}, func(h *hosted) {
			began := time.Now()
			h.run(with{"settle": c.step, "on-low": "queue"}).want(0, "outcome=succeeded")
			if got := h.sim.RunsOf("docs")[0].Requested.Sub(began); got < c.want || got > c.want+5*time.Second {
				h.Errorf("%+v: the run was asked for after %s", c, got)
			}
		})
	}
}

func TestWhatCannotStartDoesNotSettleFirst(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.check(with{"indexers": "docs"}).want(0).within(0)
		r.run(with{"indexers": "dosc"}).want(2).within(time.Second)
		r.run(with{"api-key": "wrong"}).want(1).within(time.Second)
		r.spendDownTo(150 * time.Minute)
		r.run(nil).want(3, "reason=low-budget").within(time.Second)
	})
}

func TestARunThatSomeoneStartsWhileTheStepSettlesIsCounted(t *testing.T) {
	simulate(t, searchsim.Config{}, func(r *rig) {
		r.add("other", time.Hour)
		r.spendDownTo(3 * time.Hour)
		time.AfterFunc(10*time.Second, func() { r.sim.StartRun("other") })
		r.run(nil).want(3, "outcome=blocked", "reason=low-budget")
		r.wantRuns("docs", 0)
		if lists := r.sim.Requests()[searchsim.KindListIndexers]; lists != 1 {
			r.Errorf("the fleet was read %d times", lists)
		}
	})
}

func TestAStepThatIsCancelledWhileItSettlesStartsNothing(t *testing.T) {
	onBothPaths(t, searchsim.Config{}, func(r *rig) {
		r.cancelAfter = 10 * time.Second
		r.run(nil).want(1, "outcome=blocked").says("cancelled").within(10 * time.Second)
		time.Sleep(time.Hour)
		r.wantRuns("docs", 0)
	})
}
