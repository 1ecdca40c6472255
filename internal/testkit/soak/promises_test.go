package soak

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/testkit/searchsim"
)

// The promises, as a breach names them.
const (
	neverLost      = "never lost"
	beganAfter     = "success means a later run"
	runsAgain      = "quota and time limit are no failure"
	confirmedFirst = "nothing starts before the refill"
	oneFullPass    = "one reset for one request"
	noSecret       = "no secret leaks"
	boundedCost    = "a fault costs at most one run"
)

// promise is an accepted trigger that has not been seen to end.
type promise struct {
	id     string
	change *change
}

func (w *world) breach(promise, format string, args ...any) {
	w.breaches = append(w.breaches, fmt.Sprintf("broken promise (%s): %s", promise, fmt.Sprintf(format, args...)))
	w.tell("%s", w.breaches[len(w.breaches)-1])
}

// observe asks after every open trigger, as its owner would, and holds the answers to the truth.
func (w *world) observe() {
	if w.sim.Remaining() > 0 {
		w.spentAt = time.Time{}
	} else if w.spentAt.IsZero() {
		w.spentAt = time.Now()
	}
	// Asking is much of the simulation's cost, so it is done at once only when the log tells of an end.
	news := w.story.Bytes()[w.read:]
	if w.read = w.story.Len(); !bytes.Contains(news, []byte("run ended")) && time.Since(w.observedAt) < 10*time.Minute {
		return
	}
	w.observedAt = time.Now()
	w.open = slices.DeleteFunc(w.open, func(p *promise) bool {
		var trigger api.Trigger
		reply := w.observer.serve(http.MethodGet, "/triggers/"+p.id, "", "")
		if reply.Code == http.StatusGone { // a repeated delivery can be answered late, but never while its trigger waits
			trigger.State = api.Succeeded
		} else if err := json.Unmarshal(reply.Body.Bytes(), &trigger); err != nil || reply.Code != http.StatusOK {
			w.breach(neverLost, "%s gives %d %s", p.id, reply.Code, reply.Body)
		}
		w.judge(p, trigger)
		return trigger.State.Final()
	})
}

func (w *world) judge(p *promise, trigger api.Trigger) {
	c, t := p.change, p.change.tenant
	switch trigger.State {
	case api.Succeeded:
		if _, searchable := w.sim.Searchable(c.id); !searchable && w.stopWasHidden(t) {
			c.abandoned = true
		} else if !searchable {
			w.breach(beganAfter, "%s succeeded, and change %d is not searchable", p.id, c.id)
		}
		if c.reset && !slices.ContainsFunc(w.sim.Resets(t.name), c.at.Before) {
			w.breach(beganAfter, "%s succeeded without its reset", p.id)
		}
	case api.Failed:
		c.abandoned = true
		deserved := t.deleted && strings.Contains(trigger.Why, "deleted") || t.doomed && trigger.Why == lastingFailure ||
			w.config.MaxConcurrent > 0 && strings.Contains(trigger.Why, "never appeared") // it stood half an hour in the service's line
		if !deserved {
			w.breach(runsAgain, "%s failed: %s", p.id, trigger.Why)
		}
	case api.Cancelled:
		if !c.abandoned {
			w.breach(neverLost, "%s is cancelled, and nobody asked for that", p.id)
		}
	case api.Waiting:
		if trigger.Why == "" || trigger.ExpectedAt == nil {
			w.breach(neverLost, "%s waits, and does not say why or until when", p.id)
		}
	}
}

// stopWasHidden reports whether the quota stopped a run of the tenant in a way that the function has no
// evidence of: it shows as a success, the figure did not reach zero as it ended, and the runtime missing
// from the figure was others'. A long run shows that the figure is behind, and then only more than the
// reserve is excused.
func (w *world) stopWasHidden(t *tenant) bool {
	c := w.config
	return c.CutShowsSuccess && slices.ContainsFunc(w.sim.RunsOf(t.name), func(r searchsim.Run) bool {
		if r.Ending != searchsim.Cut || c.UsedLag == 0 && (!c.UsedOmitsInFlight || !w.nearRefill(r.Ended)) {
			return false
		}
		var others, allowed time.Duration
		for _, o := range w.sim.Runs() {
			if o.Cause == searchsim.ByOther && o.Indexer != t.name && o.Began.Before(r.Ended) && !o.Ended.Before(r.Ended.Add(-c.UsedLag)) {
				others += o.Ended.Sub(o.Began)
			}
		}
		if r.Ended.Sub(r.Began) > budget.MaxLag {
			allowed = budget.DefaultReserve.Of(c.Quota)
		}
		return others > allowed
	})
}

// nearRefill reports whether the window may turn, or the refill come, before a reading speaks for the moment.
func (w *world) nearRefill(at time.Time) bool {
	const reach = budget.MaxLag + 5*time.Minute
	sinceMidnight := at.Sub(at.Add(reach).Truncate(budget.Window))
	return sinceMidnight < w.config.RefillDelay+reach
}

func (w *world) queue() (q api.Queue) {
	if err := json.Unmarshal(w.observer.serve(http.MethodGet, "/queue", "", "").Body.Bytes(), &q); err != nil {
		w.breach(neverLost, "the queue cannot be read: %v", err)
	}
	return q
}

func (w *world) drained() bool {
	if len(w.open) > 0 {
		return false
	}
	q := w.queue()
	return len(q.Waiting)+len(q.Running) == 0
}

// checkPost sees each run and reset just before it takes effect, and returns whose it is.
func (in *instance) checkPost(req *http.Request) *tenant {
	t := in.tenants[slices.IndexFunc(in.tenants, func(t *tenant) bool { return strings.Contains(req.URL.Path, t.name) })]
	in.tell("POST %s, stalled %t", req.URL.Path, in.stalled)
	reset := strings.HasSuffix(req.URL.Path, "reset")
	last, ran := in.sim.LastRun(t.name)
	unseen := ran && time.Since(last.Began) < in.config.ShowDelay+time.Second || in.sim.Busy(t.name) && (!ran || !last.Ended.IsZero())
	switch {
	case in.stalled && reset:
		t.lateResets++
	case in.stalled, unseen: // a POST that got no 202 is repeated while no run is in sight
		t.excused++
	}
	if in.stalled {
		return t
	}
	// The service's figure shows a spent quota at the latest when the runs in flight have been stopped.
	shownAfter := searchsim.StopDelay + in.config.UsedLag + time.Minute
	if !in.spentAt.IsZero() && time.Since(in.spentAt) > shownAfter && in.sim.Remaining() == 0 {
		in.breach(confirmedFirst, "%s came %v into a lockout", req.URL.Path, time.Since(in.spentAt))
	}
	if ran && last.Ended.IsZero() && time.Since(last.Began) > in.config.ShowDelay+2*time.Minute {
		in.breach(boundedCost, "%s came while a run was in plain sight", req.URL.Path)
	}
	return t
}

func (w *world) checkSecrets(where string, text []byte) {
	if bytes.Contains(text, []byte(adminKey)) || bytes.Contains(text, []byte(token)) {
		w.breach(noSecret, "one is in %s", where)
	}
}

// audit checks the whole run once every trigger has ended.
func (w *world) audit() {
	w.checkSecrets("the log", w.story.Bytes())
	for _, t := range w.tenants {
		for _, c := range t.changes {
			if _, searchable := w.sim.Searchable(c.id); c.accepted && !searchable && !c.abandoned && !t.deleted && !t.doomed {
				w.breach(neverLost, "change %d of %s was accepted and never indexed", c.id, t.name)
			}
		}
		if n := len(w.sim.Resets(t.name)); n > t.resets+t.lateResets {
			w.breach(oneFullPass, "%s was reset %d times for %d requests", t.name, n, t.resets)
		}
		finished := 0
		for _, r := range w.sim.RunsOf(t.name) {
			if r.Cause == searchsim.ByPost && r.Ending == searchsim.Finished {
				finished++
				if w.nearRefill(r.Ended) { // it is run again if the budget was low
					t.excused++
				}
			}
		}
		if w.sim.Lockout() > 0 { // a run that ends as the quota does is taken for stopped
			t.excused++
		}
		if finished > t.asked+t.excused {
			w.breach(boundedCost, "%s had %d runs for %d requests and %d excuses", t.name, finished, t.asked, t.excused)
		}
	}
}
