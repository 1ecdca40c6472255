package soak

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"indexgate/internal/api"
)

// timerEvery is the interval of the polled indexer's timer.
const timerEvery = 20 * time.Minute

// scheduleOperators plans what people do to the queue during the storm.
func (w *world) scheduleOperators() {
	sometime := func(act func()) {
		w.operating++
		w.after(w.between(0, stormFor-10*time.Minute), func() {
			act()
			w.operating--
		})
	}
	sometime(func() { w.cancelOne(http.MethodDelete) })
	sometime(func() { w.cancelOne(http.MethodPost) })
	sometime(w.retry)
	if w.odds(0.5) {
		sometime(w.pauseAWhile)
	}
	if w.odds(0.7) {
		sometime(w.applyRulesAWhile)
	}
}

// request sends one, and reports whether it was answered with the given status.
func (w *world) request(method, path, body string, want int) (text []byte, ok bool) {
	var status int
	answered := w.invoke(func(in *instance) {
		reply := in.serve(method, path, "", body)
		status, text = reply.Code, reply.Body.Bytes()
	})
	w.tell("%s %s %s: answered %t, %d", method, path, body, answered, status)
	return text, answered && status == want
}

// insist repeats a request until it has worked.
func (w *world) insist(method, path, body string) {
	for len(w.breaches) == 0 {
		if _, ok := w.request(method, path, body, http.StatusOK); ok {
			return
		}
		w.sleep(w.between(time.Second, time.Minute))
	}
}

// cancelOne cancels an open trigger, or withdraws it.
func (w *world) cancelOne(method string) {
	if len(w.open) == 0 {
		return
	}
	target := w.pick(w.open...)
	for _, p := range w.open {
		if p.id == target.id {
			p.change.abandoned = true
		}
	}
	if w.totals["action: cancel or withdraw"]++; method == http.MethodDelete {
		w.request(method, "/triggers/"+target.id, "", http.StatusOK)
	} else {
		w.request(method, "/triggers/withdraw", fmt.Sprintf(`{"ids":[%q]}`, target.id), http.StatusOK)
	}
}

// askAndWithdraw must leave the terms of the tenant's other triggers as they were.
func (w *world) askAndWithdraw(t *tenant, estimate time.Duration) {
	t.asked++
	var made api.Triggers
	body := fmt.Sprintf(`{"indexers":[%q],"priority":%q,"awaited":true,"estimateSeconds":%.0f}`, t.name, w.pick("normal", "bulk"), estimate.Seconds())
	if text, ok := w.request(http.MethodPost, "/triggers", body, http.StatusAccepted); ok && json.Unmarshal(text, &made) == nil {
		w.totals["action: await, estimate and withdraw"]++
		w.request(http.MethodPost, "/triggers/withdraw", fmt.Sprintf(`{"ids":[%q]}`, made.Triggers[0].ID), http.StatusOK)
	}
}

func (w *world) retry() {
	for _, t := range w.tenants {
		if t.doomed || t.deleted {
			t.asked++
		}
	}
	w.totals["action: retry"]++
	w.request(http.MethodPost, "/queue/retry", "", http.StatusAccepted)
}

func (w *world) pauseAWhile() {
	w.totals["action: pause"]++
	w.insist(http.MethodPost, "/queue/pause", "")
	w.pausedAt = time.Now()
	w.sleep(w.between(time.Minute, 40*time.Minute))
	w.pausedAt = time.Time{}
	w.insist(http.MethodPost, "/queue/resume", "")
}

func (w *world) applyRulesAWhile() {
	w.totals["action: rules"]++
	paused := w.pick(w.tenants...)
	w.insist(http.MethodPut, "/rules", fmt.Sprintf(`rules:
  - {indexers: %s, every: %.0fm}
  - {indexers: %s, paused: true}
  - {indexers: %s, daily-cap: 10m}
  - {indexers: %s, weight: 4, settle: 2m, priority: bulk}`, w.polled.name, timerEvery.Minutes(), paused.name, w.pick(w.tenants...).name, w.pick(w.tenants...).name))
	paused.pausedAt = time.Now()
	w.sleep(w.between(30*time.Minute, 3*time.Hour))
	w.checkTimerFired(paused.pausedAt)
	paused.pausedAt = time.Time{}
	w.insist(http.MethodPut, "/rules", "rules: []")
}
