package queue_test

import (
	"errors"
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/queue"
	"indexgate/internal/testkit/searchsim"
	"indexgate/internal/trigger"
)

func TestCancellingTakesTheResetAndPriorityAlong(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	r.pause(true)
	before, doomed, after := r.trigger("docs"), r.submit("docs", queue.Request{Reset: true, Priority: new(budget.Urgent)}), r.trigger("docs")
	r.cancel(doomed)
	r.cancel(doomed)
	if item := r.overview().Waiting[0]; item.Triggers != 2 || item.Reset || item.Priority != budget.Normal {
		t.Errorf("what waits is %+v", item)
	}
	r.pause(false)
	r.ticks(2)
	r.expect(before, api.Succeeded, "")
	r.expect(doomed, api.Cancelled, "")
	r.expect(after, api.Succeeded, "")
	r.expectRuns("docs", 1, 0)
	if _, err := r.Cancel(t.Context(), after); !errors.Is(err, trigger.ErrEnded) {
		t.Errorf("cancelling a trigger that has ended gives %v", err)
	}
}

func TestACancelledRunIsNotContinued(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	r.sim.AddChange("docs", 5*time.Hour, 4000)
	id := r.trigger("docs")
	withdrawn, err := r.Withdraw(t.Context(), []string{id})
	if err != nil || withdrawn[0].State != api.Running {
		t.Fatalf("withdrawing a running trigger gives %+v, %v", withdrawn, err)
	}
	r.cancel(id)
	r.ticks(200)
	r.expect(id, api.Cancelled, "")
	r.expectRuns("docs", 1, 0)
}

func TestCancelAll(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "tenant-a", "tenant-b", "other")
	r.pause(true)
	a, b, other := r.trigger("tenant-a"), r.submit("tenant-a", queue.Request{Reset: true}), r.trigger("other")
	result, err := r.CancelAll(t.Context(), []string{"tenant-a", "tenant-b"})
	if err != nil || result.Cancelled != 2 {
		t.Fatalf("cancelled %+v, %v", result, err)
	}
	if _, err := r.CancelAll(t.Context(), []string{"othre"}); err == nil {
		t.Error("a slip of the name passed in silence")
	}
	r.pause(false)
	r.ticks(2)
	r.expect(a, api.Cancelled, "")
	r.expect(b, api.Cancelled, "")
	r.expect(other, api.Succeeded, "")
	r.expectRuns("tenant-a", 0, 0)
}

func TestIDsThatWereNeverIssuedAreUnknown(t *testing.T) {
	r := newRig(t, searchsim.Config{}, "docs")
	id := r.trigger("docs")
	for _, other := range []string{"", "docs", id + "0", "x" + id, "docs.00000000.9", id[:len(id)-1] + "1", "../service.00000000.9"} {
		if _, err := r.Find(t.Context(), []string{other}); !errors.Is(err, trigger.ErrUnknown) {
			t.Errorf("finding %q gives %v", other, err)
		}
		if _, err := r.Cancel(t.Context(), other); !errors.Is(err, trigger.ErrUnknown) {
			t.Errorf("cancelling %q gives %v", other, err)
		}
	}
}
