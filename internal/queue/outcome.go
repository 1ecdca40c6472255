package queue

import (
	"slices"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/run"
)

const (
	// A record keeps outcomes up to about outcomeBytes, and at least minOutcomes of them.
	outcomeBytes = 2400
	minOutcomes  = 4
	// Text from Azure is cut to these lengths.
	maxWhy            = 400
	maxDocumentErrors = 3
	maxDocumentText   = 160
)

// outcome is how the triggers that one attempt served have ended.
type outcome struct {
	// Through is the last of them in each lane that had any.
	Through []sequence `json:"through"`
	// Why is empty for a success.
	Why string      `json:"why,omitempty"`
	Run run.Summary `json:"run,omitzero"`
}

// size is roughly the outcome's stored length.
func (o outcome) size() int {
	n := 100 + len(o.Why)
	for _, e := range o.Run.Errors {
		n += 24 + len(e.Key) + len(e.Message)
	}
	return n
}

// failure is an indexer's failed triggers, until a later success, a retry or a cancel sees to them.
type failure struct {
	At       time.Time       `json:"at"`
	First    sequence        `json:"first"`
	Triggers int             `json:"triggers"`
	Why      string          `json:"why"`
	Priority budget.Priority `json:"priority,omitempty"`
	Reset    bool            `json:"reset,omitempty"` // one of them never got its reset
}

// settle ends the triggers up to the given positions: as failed if o says why, and else as succeeded.
func (r *record) settle(through positions, o outcome, now time.Time) {
	failed := failure{At: now, Why: o.Why, Priority: r.topPriority(through), Reset: r.owesReset(through)}
	for id := range laneCount {
		l := &r.Lanes[id]
		if n := r.live(id, l.Settled, through[id]); n > 0 {
			if failed.Triggers == 0 {
				failed.First = sequenceOf(id, r.Cancelled.next(id, l.Settled))
			}
			failed.Triggers += n
			o.Through = append(o.Through, sequenceOf(id, through[id]))
		}
		l.Settled = max(l.Settled, through[id])
		l.Taken, l.InFlight = l.Settled, arrivals{}
		if l.Settled == l.Issued {
			*l = lane{Issued: l.Issued, Taken: l.Issued, Settled: l.Issued, Forgotten: l.Forgotten, ResetDone: l.ResetDone}
		}
	}
	hadReset := r.Work.Grant.Reset
	r.Work = work{}
	if failed.Triggers == 0 {
		return
	}
	r.remember(o)
	if o.Why == "" {
		if !r.Failure.Reset || hadReset {
			r.Failure = failure{}
		}
		return
	}
	r.Totals.FailedTriggers += failed.Triggers
	r.Totals.Failures++
	if earlier := r.Failure; earlier.Triggers > 0 {
		failed.Triggers += earlier.Triggers
		failed.Priority, failed.Reset = max(failed.Priority, earlier.Priority), failed.Reset || earlier.Reset && !hadReset
	}
	r.Failure = failed
}

// remember adds an outcome, and forgets the oldest that no longer fit.
func (r *record) remember(o outcome) {
	r.Outcomes = append(r.Outcomes, o)
	size := 0
	for _, o := range r.Outcomes {
		size += o.size()
	}
	for size > outcomeBytes && len(r.Outcomes) > minOutcomes {
		for _, s := range r.Outcomes[0].Through {
			r.Lanes[s.lane()].Forgotten = s.number()
		}
		size -= r.Outcomes[0].size()
		r.Outcomes = r.Outcomes[1:]
	}
	r.Cancelled = r.Cancelled.without(func(s span) bool { return s.To <= r.Lanes[s.Lane].Forgotten })
}

// stateOf returns a trigger's state, and its outcome if it has one. One that a run has taken on is Running.
func (r *record) stateOf(s sequence) (api.State, outcome, error) {
	l, n := &r.Lanes[s.lane()], s.number()
	switch {
	case n == 0 || n > l.Issued:
		return "", outcome{}, ErrUnknownTrigger
	case r.Cancelled.has(s.lane(), n):
		return api.Cancelled, outcome{}, nil
	case n > l.Taken:
		return api.Waiting, outcome{}, nil
	case n > l.Settled:
		return api.Running, outcome{}, nil
	case n <= l.Forgotten:
		return "", outcome{}, ErrForgotten
	}
	for _, o := range r.Outcomes {
		if !slices.ContainsFunc(o.Through, func(last sequence) bool { return last.lane() == s.lane() && last >= s }) {
			continue
		}
		if o.Why != "" {
			return api.Failed, o, nil
		}
		return api.Succeeded, o, nil
	}
	return "", outcome{}, ErrForgotten
}
