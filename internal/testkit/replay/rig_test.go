package replay

import (
	"context"
	"slices"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/queue"
	"indexgate/internal/rules"
	"indexgate/internal/testkit/clocktest"
	"indexgate/internal/testkit/searchsim"
)

const day = budget.Window

// overloaded is a small stand-in for the chatty workload, which replays in a second or two. With a
// scale of 1 its work takes under half of 24 hours, and a run for each change would take 1.3 times that.
func overloaded(days int, scale float64) Workload {
	w := newDice(7).steady(traffic{"overloaded", 80, 800, 0.45 * scale, days})
	for i := range w.Indexers {
		w.Indexers[i].OverheadSeconds *= 8 * scale
	}
	return w
}

// rig is the shipped queue on a stage, for a test to drive.
type rig struct {
	*shipped
	t *testing.T
}

func newRig(t *testing.T, w Workload, service searchsim.Config, dailyCap time.Duration) rig {
	t.Helper()
	t.Parallel()
	return anotherRig(t, w, service, dailyCap)
}

// anotherRig is newRig for a test that has one already.
func anotherRig(t *testing.T, w Workload, service searchsim.Config, dailyCap time.Duration) rig {
	t.Helper()
	p, err := newShipped(newStage(w, service), dailyCap)
	if err != nil {
		t.Fatal(err)
	}
	return rig{p, t}
}

func (r rig) playTo(at time.Duration) {
	r.t.Helper()
	var err error
	clocktest.Unhurried(r.t, func(ctx context.Context) { err = r.playUntil(ctx, r.shipped, at) })
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r rig) submit(request queue.Request, names ...string) (triggers []api.Trigger) {
	r.t.Helper()
	request.Patterns = names
	var err error
	clocktest.Unhurried(r.t, func(ctx context.Context) { triggers, err = r.queue.Submit(ctx, request) })
	if err != nil {
		r.t.Fatal(err)
	}
	return triggers
}

func (r rig) applyRules(text string) {
	r.t.Helper()
	set, err := rules.Parse([]byte(text))
	if err == nil {
		clocktest.Unhurried(r.t, func(ctx context.Context) { _, err = r.queue.ApplyRules(ctx, set) })
	}
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r rig) find(trigger api.Trigger) api.Trigger {
	r.t.Helper()
	found, err := r.queue.Find(r.t.Context(), []string{trigger.ID})
	if err != nil {
		r.t.Fatal(err)
	}
	return found[0]
}

func (r rig) list() api.Queue {
	r.t.Helper()
	overview, err := r.queue.Overview(r.t.Context())
	if err != nil {
		r.t.Fatal(err)
	}
	return overview.Queue
}

// finish plays the rest of the workload, and on until the queue is empty. It checks what must hold in
// every scenario: nobody was locked out, and nothing was cut, failed or left undone.
func (r rig) finish() Result {
	r.t.Helper()
	r.playTo(max(r.elapsed(), r.workload.length()))
	end := r.elapsed() + aftermath
	q := r.list()
	for ; len(q.Waiting)+len(q.Running) > 0 && r.elapsed() < end; q = r.list() {
		r.playTo(r.elapsed() + time.Hour)
	}
	got := r.measure()
	r.t.Logf("typical %.0f s, p95 %.0f s, worst %.0f s, all %.0f s, urgent95 %.0f s", got.Typical, got.P95, got.Worst, got.All, got.Urgent95)
	if got.Lockout > 0 || got.Cut > 0 || got.Undone > 0 || len(q.Waiting)+len(q.Failed) > 0 {
		r.t.Errorf("lockout %d s, %d cut, %d undone, %d waiting, %d failed; want none", got.Lockout, got.Cut, got.Undone, len(q.Waiting), len(q.Failed))
	}
	return got
}

// ungated replays the rig's workload with no gate, on a service that prepare may add to.
func (r rig) ungated(service searchsim.Config, prepare ...func(*searchsim.Service)) Result {
	r.t.Helper()
	s := newStage(r.workload, service)
	for _, add := range prepare {
		add(s.sim)
	}
	p, err := Ungated.open(s)
	if err == nil {
		err = s.playUntil(r.t.Context(), p, r.workload.length()+aftermath)
	}
	if err != nil {
		r.t.Fatal(err)
	}
	return s.measure()
}

// beats checks that a gate was needed, and that it made the typical wait a third shorter or better.
func (r rig) beats(got, ungated Result) {
	r.t.Helper()
	if ungated.Lockout == 0 {
		r.t.Error("the scenario is too light: ungated, nobody is locked out")
	}
	r.t.Logf("typical wait %.0f s, and %.0f s ungated", got.Typical, ungated.Typical)
	if got.Typical*1.5 > ungated.Typical {
		r.t.Error("the typical wait is not short enough")
	}
}

// busiest returns the name of the indexer with the most changes.
func (r rig) busiest() string {
	changes := make([]int, len(r.workload.Indexers))
	for _, c := range r.workload.Changes {
		changes[c.Indexer]++
	}
	return r.name(slices.Index(changes, slices.Max(changes)))
}
