package queue_test

import (
	"testing"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/queue"
	"indexgate/internal/testkit/searchsim"
)

func TestSlowTicksAreReckonedWith(t *testing.T) {
	r := newRig(t, searchsim.Config{NoQuota: true}, "long", "docs")
	r.every = 20 * time.Minute
	r.restart()
	r.ticks(1)
	nextTick := r.clock.Now().Add(r.every)
	r.clock.Advance(10 * time.Minute)
	r.sim.AddChange("long", 100*time.Minute, 10)
	long := r.submit("long", queue.Request{Estimate: 2 * time.Hour})
	r.pause(true)
	id := r.trigger("docs")
	r.pause(false)
	if got := r.expect(id, api.Waiting, "next tick"); !got.ExpectedAt.Equal(nextTick) {
		t.Errorf("it is expected at %v, want the tick at %v", got.ExpectedAt, nextTick)
	}
	r.ticks(6) // a look at each, where ticks of a minute would begin to skip some
	r.expect(long, api.Succeeded, "")
}

func TestATriggerSaysThatTheQuotaIsSpentAndThenThatTheRefillIsLate(t *testing.T) {
	r := newRig(t, searchsim.Config{RefillDelay: 20 * time.Minute}, "docs")
	r.sim.Spend(24 * time.Hour)
	id := r.trigger("docs")
	if got := r.expect(id, api.Waiting, "the daily quota is spent, so it waits for the refill"); !got.ExpectedAt.Equal(lateEvening.Add(time.Hour)) {
		t.Errorf("it is expected at %v", got.ExpectedAt)
	}
	r.ticks(65)
	if got := r.expect(id, api.Waiting, "has not confirmed the refill"); got.Hold != api.HoldBudget {
		t.Errorf("the trigger is %+v", got)
	}
}
