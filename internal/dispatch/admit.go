package dispatch

import (
	"cmp"
	"context"
	"time"

	"indexgate/internal/state"
	"indexgate/internal/store"
	"indexgate/internal/trigger"
	"indexgate/internal/waitlist"
)

// shortPathEvery keeps a burst for one indexer from taking the short path once for each trigger.
const shortPathEvery = 5 * time.Second

// Order is one trigger to be stored. Its Settle is the least that it asks for.
type Order struct {
	Indexer string
	trigger.Request
	// RulePriority means that the trigger names no priority, and takes the one that the rules give.
	RulePriority bool
	// NewData means that the source has just changed, so that the run waits for a quiet moment.
	NewData bool
	// Unchecked is as in state.Record. WhyCannotRun, if set, says why the indexer cannot run.
	Unchecked    bool
	WhyCannotRun string
	// Before, if set, is applied to the record in the same write. Its error prevents the trigger.
	Before func(*state.Record) error
}

// Receipt is a stored trigger. Its Number is zero if its order found nothing to do.
type Receipt struct {
	Record *state.Record
	Number trigger.Number

	shortPath bool
}

// Admit stores the orders, and then starts at once what the policy allows. It returns the view as it last saw it.
func (d *Dispatcher) Admit(ctx, azure context.Context, v waitlist.View, orders []Order) (waitlist.View, []Receipt, error) {
	receipts, err := d.StoreOrders(ctx, v, orders)
	if err != nil {
		return v, nil, err
	}
	var chosen []*state.Record
	var others []*state.Record
	for _, r := range receipts {
		if r.shortPath {
			chosen = append(chosen, r.Record)
		} else if r.Number != 0 {
			others = append(others, r.Record)
		}
	}
	v, latest := d.shortPath(ctx, azure, v, chosen)
	for i := range receipts {
		if receipts[i].shortPath {
			receipts[i].Record, latest = latest[0], latest[1:]
			others = append(others, receipts[i].Record)
		}
	}
	d.SetAlarms(ctx, v, others)
	return v, receipts, nil
}

// StoreOrders stores the orders, and leaves their runs to a later pass.
func (d *Dispatcher) StoreOrders(ctx context.Context, v waitlist.View, orders []Order) ([]Receipt, error) {
	receipts, errs := make([]Receipt, len(orders)), make([]error, len(orders))
	d.Gate.Each(len(orders), func(i int) { // one that fails does not keep the others from being stored
		o, rule := orders[i], v.Rules.For(orders[i].Indexer)
		if o.RulePriority {
			o.Priority = rule.Priority
		}
		if o.NewData {
			o.Settle = max(o.Settle, *cmp.Or(rule.Settle, &d.Settle))
		}
		var failed int
		receipts[i].Record, errs[i] = d.DB.UpdateRecord(ctx, o.Indexer, func(r *state.Record) (err error) {
			failed, err = o.apply(r, &receipts[i], d.Now())
			return err
		})
		if errs[i] == nil {
			d.logFailed(receipts[i].Record, failed)
		}
	})
	return receipts, cmp.Or(errs...)
}

// apply adds the order's trigger to its record, unless its key has one already.
func (o Order) apply(r *state.Record, receipt *Receipt, now time.Time) (failed int, err error) {
	receipt.Number, receipt.shortPath = 0, false
	if o.Before != nil {
		if err := o.Before(r); err != nil {
			return 0, err
		}
	}
	idle, waiting := r.Idle(), r.Triggers.Asking(o.Reset, now)
	var added bool
	if receipt.Number, added = r.Add(o.Request, now); !added {
		return 0, store.ErrUnchanged
	}
	r.Unchecked = r.Unchecked || o.Unchecked && !r.Inspected
	if o.WhyCannotRun != "" && idle {
		return r.FailAll(r.Triggers.All(), o.WhyCannotRun, now), nil
	}
	news := waiting.Count == 0 || o.Priority > waiting.Priority || o.Awaited
	if receipt.shortPath = o.Kind != trigger.Upload && (news || now.Sub(r.Work.ShortPathAt).Abs() >= shortPathEvery); receipt.shortPath {
		r.Work.ShortPathAt = now
	}
	return 0, nil
}

func (d *Dispatcher) logFailed(r *state.Record, triggers int) {
	if triggers > 0 {
		d.Log.Error("triggers failed", "indexer", r.Indexer, "triggers", triggers, "cause", r.Triggers.Failure().Why)
	}
}
