package queue

import (
	"context"
	"errors"

	"indexgate/internal/budget"
	"indexgate/internal/gate"
	"indexgate/internal/run"
)

var (
	errOvertaken = errors.New("another process has moved the attempt on")
	errUnwanted  = errors.New("the request is no longer wanted")
	errYielding  = errors.New("the run is to wait its turn again")
)

// turn takes one record's attempt a step further. It stores an intent before each POST, and then what
// came of it. Whatever goes wrong, a later turn finds out from the service what happened.
func (d *dispatch) turn(ctx context.Context, l *look) {
	if d.azure.Err() != nil {
		return
	}
	seen := l.record
	out, failed := gate.Outcome{Attempt: seen.Work.Attempt}, l.err
	if failed == nil || l.deleted() {
		var storeErr error
		if out, failed, storeErr = d.advance(ctx, l); storeErr != nil {
			d.note(seen, storeErr)
			return
		}
	}
	if failed != nil {
		d.Log.Warn("request failed", "indexer", seen.Indexer, "error", failed)
	}
	watch, now := d.svc.Watch, d.now()
	err := d.write(ctx, l, func(r *record) error {
		if !out.Status.At.IsZero() {
			r.learn(out.Status)
		}
		if failed != nil {
			d.stumble(r, out.Attempt, failed, now)
			return nil //nolint:nilerr // The failure is what is being stored.
		}
		d.conclude(r, out, seen, now)
		if !r.Work.Attempt.InFlight() && seen.caughtUp(out.Status, watch) {
			through := r.taken()
			through[sweptLane] = seen.Lanes[sweptLane].Issued
			work := r.Work
			r.settle(through, outcome{}, now)
			r.Work = work
			r.rest()
		}
		return nil
	})
	if err != nil {
		d.note(seen, err)
		return
	}
	if step := out.Step; step.Cause != "" {
		d.Log.Info("run ended", "indexer", seen.Indexer, "cause", step.Cause, "why", step.Why,
			"seconds", budget.Seconds(step.Entry.Length()), "documents", step.Entry.Processed, "documentsFailed", step.Entry.Failed)
	}
	// The status that showed the end of one run can mark the next, but only for the triggers that it
	// came after, and it is large: keep it only if it will be used.
	l.status, l.grant = nil, nil
	if out.Step.Cause != "" && !out.Gone && l.record.waiting() > 0 && l.record.issued() == seen.issued() {
		l.status = &out.Status
	}
}

// advance lets the gate act. It returns the error of a request to the service apart from that of
// storing an intent, after which the record's state is unknown.
func (d *dispatch) advance(ctx context.Context, l *look) (out gate.Outcome, failed, storeErr error) {
	azure, cancel := context.WithTimeout(d.azure, requestLimit)
	defer cancel()
	seen, attempt := l.record, l.record.Work.Attempt
	if l.grant != nil && l.grant.Reset {
		attempt = run.Attempt{Reset: true}
	}
	var intent run.Attempt
	out, failed = d.Gate.Advance(azure, gate.Turn{
		Indexer: seen.Indexer, Attempt: attempt, Status: l.status, Allowed: l.grant != nil,
		CrowdedAt: d.svc.Memory.CrowdedAt, Watch: d.svc.Watch,
		Refresh: func(azure context.Context) (budget.Watch, error) {
			svc, err := d.readBudget(ctx, azure)
			if err != nil {
				return budget.Watch{}, err
			}
			return svc.Watch, nil
		},
		Intend: func(a run.Attempt) error {
			if intent = a; seen.Work.yields() {
				return errYielding
			}
			storeErr = d.write(ctx, l, func(r *record) error {
				if !r.Work.Attempt.InFlight() {
					r.take(seen, *l.grant)
				}
				r.setAttempt(a)
				if d.svc.Paused || r.inFlight() == 0 || a.Phase == run.Resetting && !r.owesReset(r.taken()) {
					return errUnwanted
				}
				return nil
			})
			if storeErr == nil {
				d.Log.Info("asking the service", "indexer", seen.Indexer, "for", a.Phase, "triggers", l.record.inFlight())
			}
			return storeErr
		},
	})
	switch {
	case errors.Is(failed, errUnwanted):
		out.Attempt, out.Step = intent.Again(), run.Step{Action: run.Ask}
		return out, nil, nil
	case errors.Is(failed, errYielding): // the last error still stands
		out.Attempt = intent.Again()
		return out, errors.New(seen.Work.Why), nil
	}
	return out, failed, storeErr
}

// write changes the look's record, unless someone else has moved its attempt on since it was read.
func (d *dispatch) write(ctx context.Context, l *look, change func(*record) error) error {
	next, err := d.records.Update(ctx, l.record.Indexer, func(r *record) error {
		if r.Epoch != l.record.Epoch || r.Turn != l.record.Turn {
			return errOvertaken
		}
		return change(r)
	})
	if err == nil {
		l.record = next
	}
	return err
}

func (d *dispatch) note(r *record, err error) {
	if !errors.Is(err, errOvertaken) {
		d.Log.Warn("left to a later tick", "indexer", r.Indexer, "error", err)
	}
}
