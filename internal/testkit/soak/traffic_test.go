package soak

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/testkit/searchsim"
)

const (
	lastingFailure = "The index has no such field."
	passingFailure = "Storage quota has been exceeded for this service."
)

// change is a write to a tenant's source, for which a sender delivers a request.
type change struct {
	id       searchsim.ChangeID
	tenant   *tenant
	at       time.Time
	reset    bool
	estimate time.Duration
	accepted bool
	// abandoned means that one of its triggers was cancelled or failed, so that it need not become searchable.
	abandoned bool
}

func (w *world) scheduleTraffic() {
	sometime := func(act func()) { w.after(w.between(0, stormFor-10*time.Minute), act) }
	someone := func() *tenant { return w.pick(w.tenants...) }
	for range 30 {
		sometime(func() { w.write(someone()) })
	}
	for range 4 { // someone else's run, with a change hard on its heels
		sometime(func() {
			t := someone()
			w.runAsOther(t)
			w.sleep(w.between(0, 8*time.Second))
			w.write(t)
		})
	}
	sometime(func() {
		w.addTenant()
		w.tenants[len(w.tenants)-1].asked++ // its new route is a request too
	})
	sometime(func() {
		t := someone()
		outcome := w.pick(searchsim.Outcome{Message: passingFailure}, searchsim.Outcome{Mode: searchsim.ModeResetDocs},
			searchsim.Outcome{Status: "persistentFailure", Message: lastingFailure})
		if t.doomed = outcome.Message == lastingFailure; !t.deleted {
			w.sim.Script(t.name, outcome)
		}
	})
	if w.odds(0.3) {
		sometime(func() {
			t := someone()
			w.write(t)
			w.sleep(w.between(0, time.Minute))
			w.tell("%s is deleted", t.name)
			t.deleted = true
			w.sim.DeleteIndexer(t.name)
			for _, added := range w.tenants[firstTenants:] {
				added.asked++ // The routes change, so a new route that a fault has left pending is asked for again.
			}
		})
	}
	if w.odds(0.7) {
		w.after(w.between(time.Hour, 3*time.Hour), func() {
			t := someone()
			w.send(t, 20*time.Minute)
			w.sleep(w.between(0, 5*time.Minute))
			w.tell("others spend the quota")
			w.sim.Spend(w.sim.Remaining())
		})
	}
}

func (w *world) runAsOther(t *tenant) {
	w.tell("someone else runs %s: %t", t.name, w.sim.StartRun(t.name))
	t.asked++ // the quota may refuse it, and the sweep then asks for one of ours
}

func (w *world) write(t *tenant) {
	work := w.between(4*time.Second, 3*time.Minute)
	if w.odds(0.02) {
		work = w.between(2*time.Hour, 3*time.Hour)
	}
	w.send(t, work)
}

// send writes a change and delivers a request for it: late perhaps, and so out of order, and perhaps twice.
func (w *world) send(t *tenant, work time.Duration) {
	if t.deleted {
		return
	}
	// The service tells the time to the second. A run that does not show yet, and that began earlier in the
	// very second of a request, cannot be told from that request's own.
	if last, ok := w.sim.LastRun(t.name); ok && time.Since(last.Began) < time.Second {
		w.sleep(time.Second)
		w.send(t, work)
		return
	}
	c := &change{id: w.sim.AddChange(t.name, work, 3), tenant: t, at: time.Now()}
	t.changes = append(t.changes, c)
	path, key, body := "/webhooks/indexers/"+t.name, "", "{}"
	switch w.chance.IntN(4) {
	case 0:
		path = "/webhooks/blobs"
		body = fmt.Sprintf(`[{"eventType":"Microsoft.Storage.BlobCreated","subject":"/blobServices/default/containers/%s/blobs/a.pdf","data":{"api":%q}}]`,
			t.name, w.pick("PutBlob", "CreateFile"))
	case 1, 2:
		c.reset = t.resets < 3 && w.odds(0.2)
		path, key = "/triggers", fmt.Sprint("change-", c.id)
		c.estimate = w.pick(0, 0, 0, 2*time.Minute, 30*time.Minute)
		body = fmt.Sprintf(`{"indexers":[%q],"priority":%q,"reset":%t,"awaited":%t,"estimateSeconds":%.0f}`,
			w.pick(t.name, t.name+"*"), w.pick("urgent", "normal", "bulk"), c.reset, w.odds(0.3), c.estimate.Seconds())
		if c.estimate > 0 && w.odds(0.5) { // a second workflow asks for the same, and thinks better of it
			w.after(w.between(time.Second, time.Minute), func() { w.askAndWithdraw(t, c.estimate) })
		}
	}
	if c.reset {
		t.resets++
	}
	for range w.pick(1, 1, 1, 2) {
		w.senders++
		w.after(w.pick(0, 0, w.between(0, 5*time.Minute)), func() {
			w.deliver(c, path, key, body)
			w.senders--
		})
	}
}

// deliver tries until the request is accepted or refused for good.
func (w *world) deliver(c *change, path, key, body string) {
	for len(w.breaches) == 0 {
		c.tenant.asked++
		var status int
		var text []byte
		answered := w.invoke(func(in *instance) {
			reply := in.serve(http.MethodPost, path, key, body)
			status, text = reply.Code, bytes.TrimSpace(reply.Body.Bytes())
		})
		w.tell("POST %s %s for change %d: answered %t, %d %s", path, body, c.id, answered, status, text)
		switch {
		case answered && status == http.StatusAccepted:
			var triggers api.Triggers
			if err := json.Unmarshal(text, &triggers); err != nil {
				w.breach(neverLost, "the reply is not JSON: %v", err)
			}
			c.accepted = true
			w.totals["triggers"] += len(triggers.Triggers)
			for _, trigger := range triggers.Triggers {
				w.open = append(w.open, &promise{id: trigger.ID, change: c})
			}
			return
		case answered && status == http.StatusNotFound && c.tenant.deleted:
			return
		case answered && status != http.StatusServiceUnavailable:
			w.breach(neverLost, "a good request got %d", status)
		}
		w.sleep(w.between(time.Second, time.Minute))
	}
}
