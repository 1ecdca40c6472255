package dispatch

import (
	"context"
	"errors"

	"indexgate/internal/budget"
	"indexgate/internal/gate"
	"indexgate/internal/run"
	"indexgate/internal/search"
	"indexgate/internal/state"
	"indexgate/internal/traffic"
)

// ErrOvertaken means that a write was left out, because the record has moved on since the pass read it.
var ErrOvertaken = errors.New("another process has moved the attempt on")

var (
	errUnwanted = errors.New("the request is no longer wanted")
	errYielding = errors.New("the run is to wait its turn again")
)

// advance takes an inspected record's attempt a step further. It stores an intent before each POST, and
// then what came of it. Whatever goes wrong, a later pass finds out from the service what happened.
func (p *Pass) advance(ctx context.Context, it *Item) {
	seen := it.Record
	out, failure, storeErr := p.callGate(ctx, it)
	if failure != nil {
		p.Log.Warn("request failed", "indexer", seen.Indexer, "error", failure)
	}
	var failed int
	at := state.Moment{Now: p.Now(), Tick: p.Ticks, TickEvery: p.TickEvery}
	if storeErr == nil {
		storeErr = p.Write(ctx, it, func(r *state.Record) error {
			failed = p.record(r, it, seen, out, failure, at)
			return nil
		})
	}
	status := it.status
	it.status, it.inspected, it.grant = nil, nil, nil
	switch step := out.Step; {
	case errors.Is(storeErr, ErrOvertaken):
	case storeErr != nil:
		p.Log.Warn("left to a later tick", "indexer", seen.Indexer, "error", storeErr)
	case step.Cause != "":
		p.Log.Info("run ended", "indexer", seen.Indexer, "cause", step.Cause, "why", step.Why, "seconds", budget.Seconds(step.Ran.Length()),
			"documents", step.Entry.Processed, "documentsFailed", step.Entry.Failed, "documentWarnings", step.Entry.Warned)
		// The status that showed the end of one run can mark the next, but only for the triggers that it came after.
		if !out.Gone && !it.Record.Idle() && it.Record.Triggers.Issued() == seen.Triggers.Issued() {
			it.status = status
		}
	}
	if storeErr == nil {
		p.logFailed(it.Record, failed)
	}
}

// record writes into r what a call of the gate has shown, and returns how many triggers failed.
func (p *Pass) record(r *state.Record, it *Item, seen *state.Record, out gate.Outcome, failure error, at state.Moment) (failed int) {
	if !r.InFlight() && (out.Attempt.InFlight() || out.Step.Entry.Status != "") { // someone else's run serves the marked triggers
		r.Begin(seen.Work.Marked, state.Grant{At: at.Now, Cost: r.Costs.Estimate(false, p.Peers, p.Watch.Last.RunLimit()).Length})
		r.Work.Attempt.Phase = run.Running
	}
	if it.inspected != nil {
		r.Spelling, r.Costs.Indexed, r.Work.Measured = it.inspected.Spelling, it.inspected.Costs.Indexed, it.inspected.Work.Measured
		r.Learn(*it.status, p.Watch)
	}
	if out.Step.Entry.Status != "" {
		p.learnRun(r, out)
	}
	switch r.AddRun(out.Step); {
	case failure != nil:
		return r.BackOff(out.Attempt, failure.Error(), search.RetryAfter(failure), p.ticking, at)
	case out.Gone:
		return r.FailAll(seen.Triggers.All(), out.Step.Why, at.Now)
	}
	return r.Conclude(out.Attempt, out.Step, seen, at)
}

// callGate lets the gate act. It returns the error of a request to the service apart from that of
// storing an intent, after which the record's state is unknown.
func (p *Pass) callGate(ctx context.Context, it *Item) (out gate.Outcome, failure, storeErr error) {
	seen, attempt := it.Record, it.Record.Work.Attempt
	switch {
	case search.NotFound(it.err):
		return p.Gate.Deleted(attempt, p.Watch.Last), nil, nil
	case p.Azure.Err() != nil && (it.err != nil || it.grant != nil): // the pass has run out of time, through no fault of the indexer
		return out, nil, p.Azure.Err()
	case it.err != nil:
		return gate.Outcome{Attempt: attempt}, it.err, nil
	case it.grant != nil && it.grant.Reset:
		attempt = run.Attempt{Reset: true}
	}
	azure, cancel := context.WithTimeout(p.Azure, 2*RequestLimit)
	defer cancel()
	var intent run.Attempt
	out, failure = p.Gate.Advance(azure, gate.AdvanceRequest{
		Indexer: it.inspected.Name(), Attempt: attempt, Status: it.status, Allowed: it.grant != nil,
		CrowdedAt: p.Memory.CrowdedAt, Watch: p.Watch,
		Refresh: func(azure context.Context) (budget.Watch, error) { return p.watchAfter(ctx, azure, it.status) },
		SaveIntent: func(a run.Attempt) error {
			if intent = a; seen.Work.Yields() {
				return errYielding
			}
			storeErr = p.Write(ctx, it, func(r *state.Record) error {
				if !r.InFlight() {
					r.Spelling = it.inspected.Spelling
					r.Begin(seen.Triggers.Servable(it.grant.Reset, it.grant.At), *it.grant)
				}
				r.SetAttempt(a)
				running := r.Triggers.Running()
				if p.Paused || p.Rules.For(r.Indexer).Paused || running.Count == 0 || a.Phase == run.Resetting && !running.Reset {
					return errUnwanted
				}
				return nil
			})
			if storeErr == nil {
				p.Log.Info("asking the service", "indexer", seen.Indexer, "for", a.Phase, "triggers", it.Record.Triggers.Running().Count)
			}
			return storeErr
		},
	})
	switch {
	case errors.Is(failure, errUnwanted):
		out.Attempt, out.Step = intent.Again(), run.Step{Action: run.AskPermission}
		return out, nil, nil
	case errors.Is(failure, errYielding): // the last error still stands
		out.Attempt = intent.Again()
		return out, errors.New(seen.Work.Why), nil
	}
	return out, failure, storeErr
}

// watchAfter returns the watch with a reading that is no older than the status. Outside a tick, whose
// runs all share one reading, the status's own figure saves a request.
func (p *Pass) watchAfter(ctx, azure context.Context, status *run.Status) (budget.Watch, error) {
	var svc *state.Service
	var err error
	if later, ok := readingIn(status, p.Watch.Last); ok && !p.ticking {
		svc, err = p.observe(ctx, later)
	} else {
		svc, err = p.readBudget(ctx, azure)
	}
	if err != nil {
		return budget.Watch{}, err
	}
	return svc.Watch, nil
}

// Write changes the item's record, unless someone else has moved its attempt on since it was read.
func (p *Pass) Write(ctx context.Context, it *Item, change func(*state.Record) error) error {
	next, err := p.DB.Records.Update(ctx, it.Record.Indexer, func(r *state.Record) error {
		if r.Epoch != it.Record.Epoch || r.Turn != it.Record.Turn {
			return ErrOvertaken
		}
		return change(r)
	})
	if err == nil {
		it.Record = next
	}
	return err
}

// learnRun tells the policy of the record's run in flight, which has ended.
func (p *Pass) learnRun(r *state.Record, out gate.Outcome) {
	served := r.Triggers.Running()
	sample := traffic.Sample{
		Entry: out.Step.Entry, Cause: out.Step.Cause, Large: r.Work.Grant.Reset || out.Attempt.Progress.TimeLimitHits > 0,
		Estimate: r.Work.Grant.Cost, Triggers: served.Count, Since: served.Since(),
	}
	if served.Priority != budget.Bulk { // bulk asks to wait, so its waiting earns nothing
		sample.Waited = served.Waited(r.Work.Grant.At)
	}
	r.Costs, r.Profile = p.Memory.Learn(r.Costs, r.Profile, sample, p.Peers)
}
