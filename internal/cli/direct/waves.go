package direct

import (
	"context"
	"fmt"
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/cli/progress"
	"indexgate/internal/cli/result"
	"indexgate/internal/cost"
	"indexgate/internal/gate"
	"indexgate/internal/run"
)

// waves starts full passes of unknown cost a few at a time, because a reset cannot be undone.
//
// Take 600 such passes, a quota of 24 hours and a reserve of 2.4. Each pass could last until the time
// limit of 2 hours, so 10 start. If they take 20 minutes each, the other 590 need 197 hours, and none of
// them is reset. If they take a minute each, the rest fit, and one starts whenever another has ended.
//
// A wave costs one reading of the budget. The fleet is read again only before the step gives up or
// waits because of other people's runs.
type waves struct {
	pacing
	gate  gate.Gate
	meter *meter

	// first is the decision that allowed the step.
	first gate.Assessment
	// extra is the price of the input extra-runs, and others is what other people's runs in flight were
	// expected to use when the fleet was last read.
	extra, others time.Duration
	ledger        budget.Ledger
	// active is how many jobs were under way at the last decision. The next is due when that changes.
	active int
}

// begin starts every run of known cost, and the first wave.
func (w *waves) begin(jobs []*job, first gate.Assessment) {
	w.first, w.others, w.extra = first, first.Committed, first.Extra
	w.ledger, _ = w.ledger.Observe(first.Reading, 0, 0)
	if !first.CommittedKnown { // the budget allows every indexer to run until the time limit
		return
	}
	for _, j := range jobs {
		j.held, j.allowed = j.guessed, !j.guessed
	}
	w.release(jobs, first.Budget, w.others+w.extra)
	if held := heldJobs(jobs); len(held) > 0 {
		w.step.Log.Logf("The cost of some full passes is unknown, so %d of them wait until the first have shown it.", len(held))
	}
}

func heldJobs(jobs []*job) []*job {
	return slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return !j.held || j.Done() })
}

// underWay counts the jobs that are neither held nor done, and the guessed passes among them.
func underWay(jobs []*job) (all, passes int) {
	for _, j := range jobs {
		if !j.held && !j.Done() {
			if all++; j.guessed {
				passes++
			}
		}
	}
	return all, passes
}

// outstanding is what the jobs under way will still use. With worst, each guessed pass lasts until the time limit.
func (w *waves) outstanding(jobs []*job, worst bool) (total time.Duration) {
	now, limit := w.gate.Search.Now(), w.first.Reading.RunLimit()
	for _, j := range jobs {
		estimate := j.estimate
		if worst && j.guessed {
			estimate = limit
		}
		if !j.held && !j.Done() {
			total += cost.Outstanding(estimate, j.attempt.Span(now, limit).Length(), limit)
		}
	}
	return total
}

// release starts as many held passes as could all last until the time limit, or one if none is under way.
func (w *waves) release(jobs []*job, b budget.Budget, committed time.Duration) {
	limit := w.first.Reading.RunLimit()
	count := int((b.Remaining - w.first.Reserve - committed - w.outstanding(jobs, true)) / limit)
	if _, passes := underWay(jobs); passes == 0 {
		count = max(count, 1)
	}
	for i, j := range heldJobs(jobs) {
		if i < count {
			j.held, j.allowed, j.due = false, true, time.Time{}
		}
	}
	w.active, _ = underWay(jobs)
	w.due, w.wait, w.waiting = w.step.Timer.Deadline(), progress.BudgetWait{}, false
}

// next decides on the held passes if a job has ended since the last decision, or if a wait has come
// to its next decision. It returns an error if the whole step must stop.
func (w *waves) next(ctx context.Context, jobs []*job) error {
	held := heldJobs(jobs)
	active, _ := underWay(jobs)
	if len(held) == 0 || active == w.active && w.step.Timer.Now().Before(w.due) {
		return nil
	}
	w.active = active
	d, committed, err := w.decide(ctx, jobs, held)
	if err != nil {
		return w.failed(ctx, held, err)
	}
	w.errs = progress.Errors{}
	public := api.NewDecision(gate.Assessment{Decision: d, CommittedKnown: true})
	switch {
	case d.Allowed:
		w.step.Result.SetDecision(public)
		w.release(jobs, d.Budget, committed)
	case active > 0: // the jobs under way may prove cheaper, so the answer waits for them
		w.due = w.step.Timer.Deadline()
	default:
		for _, j := range held {
			public.Indexers = append(public.Indexers, api.PricedRun{Indexer: j.Name, EstimateSeconds: j.EstimatedSeconds})
		}
		w.step.Result.SetDecision(public)
		w.refuse(held, public)
		w.refusal += " " + w.progress(len(jobs), len(held))
	}
	return nil
}

// decide applies the rule to all the held passes, each priced by how the finished ones compared with
// their guesses. It also returns what is committed besides the step's own runs.
func (w *waves) decide(ctx context.Context, jobs, held []*job) (budget.Decision, time.Duration, error) {
	watch, err := w.meter.refresh(ctx)
	if err != nil {
		return budget.Decision{}, 0, err
	}
	reading, limit := watch.Last, watch.Last.RunLimit()
	recent := budget.OwnRuns{At: reading.At}
	var own, took, guessed time.Duration
	for _, j := range jobs {
		j.attempt.CountOwn(&recent, j.lastRun, limit)
		own += j.ran + j.attempt.Span(reading.At, limit).Length()
		if j.guessed && (j.summary.Cause == run.Finished || j.summary.Cause == run.HitTimeLimit) {
			took, guessed = took+j.ran, guessed+j.guess
		}
	}
	w.ledger, _ = w.ledger.Observe(reading, own, recent.Recent)
	used := w.ledger.OwnIn(reading) // stands in where the service withholds its figure
	if reading.Start.Equal(w.first.Budget.Start) {
		used += w.first.Budget.Used
	}
	if w.step.Request.Cap > 0 {
		reading = reading.WithUsed(used).Capped(w.step.Request.Cap)
	}

	claim := budget.Claim{Reserve: w.first.Reserve}
	for _, j := range held {
		if guessed > 0 {
			j.estimate = max(time.Second, budget.FromSeconds(j.guess.Seconds()*took.Seconds()/guessed.Seconds()))
			j.EstimatedSeconds = budget.Seconds(j.estimate)
		}
		claim.Estimated += j.estimate
	}
	decide := func() (budget.Decision, time.Duration) {
		committed := w.others + w.extra + w.ledger.Committed(reading)
		claim.Committed = committed + w.outstanding(jobs, false)
		return budget.Decide(reading, claim), committed
	}
	d, committed := decide()
	if !d.Allowed && !d.NeedsRefill() && w.active == 0 && w.others > 0 { // those runs may have ended
		r := w.step.Request
		fleet, err := w.gate.Decide(ctx, gate.Request{Reserve: r.Reserve, Cap: r.Cap, Priority: r.Priority})
		if err != nil {
			return d, 0, err
		}
		w.others = fleet.Committed
		d, committed = decide()
	}
	return d, committed, nil
}

// progress says how far the step came before the budget stopped it, and how to carry on.
func (w *waves) progress(all, held int) string {
	done := "run"
	if w.step.Request.Reset {
		done = "reset"
	}
	return fmt.Sprintf("The cost of a full pass was unknown, so %d of %d indexers were %s first to measure it. The other %d were not %s: "+
		"next time name only those, which the result lists as %s.", all-held, all, done, held, done, result.Blocked)
}
