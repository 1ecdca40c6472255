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
	heldBack       = "nothing starts past a pause or a cap"
	ownTerms       = "each trigger keeps its estimate"
	onTime         = "a timer fires once an interval"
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
		w.lockouts = append(w.lockouts, w.spentAt)
	}
	if w.dailyCap == 0 || w.sim.Used() < w.dailyCap {
		w.cappedAt = time.Time{}
	} else if w.cappedAt.IsZero() {
		w.cappedAt = time.Now()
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
		if _, searchable := w.sim.Searchable(c.id); !searchable && w.stopWasHidden(t, trigger.Run) {
			c.abandoned = true
			w.totals["excused: a success, when others' unreported runtime spent the quota"]++
		} else if !searchable {
			w.breach(beganAfter, "%s succeeded, and change %d is not searchable", p.id, c.id)
		}
		if c.reset && !slices.ContainsFunc(w.sim.Resets(t.name), c.at.Before) {
			w.breach(beganAfter, "%s succeeded without its reset", p.id)
		}
	case api.Failed:
		c.abandoned = true
		switch {
		case t.deleted && strings.Contains(trigger.Why, "deleted"), t.doomed && trigger.Why == lastingFailure:
		case w.config.MaxConcurrent > 0 && strings.Contains(trigger.Why, "never appeared"):
			w.totals["excused: a failure, when its run stood half an hour in the service's line"]++
		default:
			w.breach(runsAgain, "%s failed: %s", p.id, trigger.Why)
		}
	case api.Cancelled:
		if !c.abandoned {
			w.breach(neverLost, "%s is cancelled, and nobody asked for that", p.id)
		}
	case api.Waiting:
		if trigger.Why == "" || trigger.ExpectedAt == nil && trigger.Hold != api.HoldPaused {
			w.breach(neverLost, "%s waits, and does not say why or until when", p.id)
		}
		if trigger.EstimateSeconds < budget.Seconds(c.estimate) && trigger.Run == nil {
			w.breach(ownTerms, "%s gave an estimate of %s, and is priced at %d s", p.id, c.estimate, trigger.EstimateSeconds)
		}
	}
}

// stopWasHidden reports whether the quota stopped the very run that served a trigger, in a way that the function has no
// evidence of: it shows as a success, the figure did not reach zero as it ended, and the runtime missing
// from the figure was others'. A long run shows that the figure is behind, and then only more than the
// reserve is excused.
func (w *world) stopWasHidden(t *tenant, served *api.Run) bool {
	c := w.config
	return c.CutShowsSuccess && served != nil && slices.ContainsFunc(w.sim.RunsOf(t.name), func(r searchsim.Run) bool {
		if r.Ending != searchsim.Cut || r.Ended.Unix() != served.EndedAt.Unix() || c.UsedLag == 0 && (!c.UsedOmitsInFlight || !w.nearRefill(r.Ended)) {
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
	t := in.tenantOf(req)
	in.tell("POST %s, stalled %t", req.URL.Path, in.stalled)
	reset := strings.HasSuffix(req.URL.Path, "reset")
	last, ran := in.sim.LastRun(t.name)
	unseen := ran && time.Since(last.Began) < in.config.ShowDelay+time.Second || in.sim.Busy(t.name) && (!ran || !last.Ended.IsZero())
	switch {
	case in.stalled && reset:
		t.lateResets++
	case in.stalled:
		t.excuses[time.Now()] = "a stall came between the intent and the POST"
	case unseen, time.Since(t.unanswered) < in.config.ShowDelay+5*time.Minute:
		t.excuses[time.Now()] = "a POST was repeated while its run did not show"
	case time.Since(t.misledAt) < time.Hour, time.Since(in.wrongDateAt) < 10*time.Minute:
		t.excuses[time.Now()] = "a wrong reply hid the run before"
	}
	if in.stalled {
		return t
	}
	// The service's figure shows a spent quota at the latest when the runs in flight have been stopped.
	shownAfter := searchsim.StopDelay + in.config.UsedLag + time.Minute
	if !in.spentAt.IsZero() && time.Since(in.spentAt) > shownAfter && in.sim.Remaining() == 0 {
		in.breach(confirmedFirst, "%s came %v into a lockout", req.URL.Path, time.Since(in.spentAt))
	}
	// A pass that was under way when the pause came may still ask for its runs.
	for _, pausedAt := range []time.Time{in.pausedAt, t.pausedAt} {
		if !pausedAt.IsZero() && time.Since(pausedAt) > 3*time.Minute {
			in.breach(heldBack, "%s came %v into a pause", req.URL.Path, time.Since(pausedAt))
		}
	}
	// A run that was allowed before the cap was spent is asked for again for up to half an hour.
	if !in.cappedAt.IsZero() && time.Since(in.cappedAt) > 30*time.Minute+shownAfter && in.sim.Used() >= in.dailyCap && !in.config.UsedOmitsInFlight {
		in.breach(heldBack, "%s came %v after the daily cap was spent", req.URL.Path, time.Since(in.cappedAt))
	}
	if ran && last.Ended.IsZero() && time.Since(last.Began) > in.config.ShowDelay+2*time.Minute && time.Since(t.misledAt) > time.Minute {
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
		finished, excuses := w.finishedRuns(t)
		for extra := len(finished) - t.asked; extra > 0; extra-- {
			if len(excuses) == 0 {
				w.breach(boundedCost, "%s had %d runs for %d requests", t.name, len(finished), t.asked)
				break
			}
			w.totals["excused: an extra run, when "+excuses[0]]++
			excuses = excuses[1:]
		}
		for _, r := range w.sim.RunsOf(t.name) {
			w.totals["documents processed"] += r.Documents
			w.totals["documents processed again by the look-back"] += r.RepeatedDocuments
		}
	}
	w.auditTimer()
}

// finishedRuns returns the runs of ours that did their work, and an excuse for each that the design
// allows as an extra one.
func (w *world) finishedRuns(t *tenant) (finished []searchsim.Run, excuses []string) {
	var before searchsim.Run
	for _, r := range w.sim.RunsOf(t.name) {
		if r.Cause == searchsim.ByPost && r.Ending == searchsim.Finished {
			if finished = append(finished, r); w.excuse(t, r, before) != "" {
				excuses = append(excuses, w.excuse(t, r, before))
			}
		}
		if r.Ending != searchsim.Refused {
			before = r
		}
	}
	return finished, excuses
}

// excuse says why a run may repeat the one before it, if anything does.
func (w *world) excuse(t *tenant, r, before searchsim.Run) string {
	for at, why := range t.excuses {
		// The service may keep a second POST until the first run has ended.
		if at.Equal(r.Requested) || r.Requested.Equal(before.Ended) && !at.Before(before.Requested) && !at.After(r.Requested) {
			return why
		}
	}
	if before.Ending == searchsim.Finished && (w.nearRefill(before.Ended) || w.spentSoonAfter(before.Ended)) {
		return "the quota may have stopped the run before"
	}
	return ""
}

// spentSoonAfter reports whether a lockout began so close to a moment that no reading could tell them apart.
func (w *world) spentSoonAfter(at time.Time) bool {
	return slices.ContainsFunc(w.lockouts, func(spentAt time.Time) bool {
		return spentAt.Sub(at).Abs() < budget.MaxLag+w.config.UsedLag+15*time.Minute
	})
}

// checkTimerFired is called while the timer's rule is still in force. It takes one tick to set a timer and
// another to fire it, and in a bad storm few ticks get to their end.
func (w *world) checkTimerFired(since time.Time) {
	first := slices.IndexFunc(w.soundTicks, since.Before)
	if first < 0 || w.soundTicks[len(w.soundTicks)-1].Sub(w.soundTicks[first]) < timerEvery {
		return
	}
	waits := slices.ContainsFunc(slices.Concat(w.queue().Waiting, w.queue().Running), func(item api.Item) bool { return item.Indexer == w.polled.name })
	if len(w.sim.RunsOf(w.polled.name)) == 0 && !waits && time.Since(since) > 4*timerEvery {
		w.breach(onTime, "the timer has not fired in %v", time.Since(since))
	}
}

func (w *world) auditTimer() {
	runs, _ := w.finishedRuns(w.polled)
	w.totals["timer runs"] += len(runs)
	for i := 1; i < len(runs); i++ {
		// A run may begin minutes after its timer fired, and a new process's clock is minutes off until it has heard from the service.
		gap, excuse := runs[i].Requested.Sub(runs[i-1].Requested), w.excuse(w.polled, runs[i], runs[i-1])
		switch {
		case gap >= timerEvery/2:
		case excuse != "":
			w.totals["excused: an extra run, when "+excuse]++
		default:
			w.breach(onTime, "two runs came %v apart, at %v", gap, runs[i].Requested)
		}
	}
}
