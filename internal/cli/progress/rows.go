package progress

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/cli/result"
	"indexgate/internal/cli/view"
	"indexgate/internal/run"
	"indexgate/internal/text"
)

const (
	longestMessage = 1000
	longestError   = 300
	// The result keeps this many document errors for each indexer and in all, so that it fits an output.
	errorsEach  = 5
	errorsInAll = 100
)

// Rows keeps the indexers' rows of the result up to date in the mode run, and logs each change.
type Rows struct {
	step     Step
	lastBeat time.Time
}

// NewRows returns the rows of a step.
func NewRows(s Step) *Rows { return &Rows{step: s} }

func (r *Rows) clean(s string, limit int) string { return text.Clip(r.step.Log.Redact(s), limit) }

// Update logs what an indexer is doing, if that has changed.
func (r *Rows) Update(x *result.Row, doing string) {
	if doing = r.clean(doing, longestMessage); doing != x.Why {
		x.Why = doing
		r.step.Log.Logf("%s: %s", x.Name, doing)
	}
}

// End gives an indexer its outcome.
func (r *Rows) End(x *result.Row, outcome result.Outcome, why string) {
	x.Outcome, x.Why = outcome, r.clean(why, longestMessage)
	r.step.Log.Logf("%s: %s: %s", x.Name, outcome, x.Why)
}

// EndFinished ends an indexer whose run has done its work.
func (r *Rows) EndFinished(x *result.Row) {
	outcome, why := result.Succeeded, fmt.Sprintf("%s in %s", text.Count(x.DocumentsProcessed, "document"), view.Human(&x.RunSeconds))
	if x.DocumentsFailed > 0 {
		outcome, why = result.Partial, fmt.Sprintf("%s, and %d failed", why, x.DocumentsFailed)
		if len(x.Errors) > 0 {
			why += ", the first with: " + x.Errors[0].Message
		}
	}
	r.End(x, outcome, why)
}

// EndOverBudget ends an indexer that needs a run which the budget does not allow. Cause is why its
// last run ended, if it had one.
func (r *Rows) EndOverBudget(x *result.Row, cause run.Cause, halfDone bool) {
	outcome, why := result.Blocked, "the budget does not allow its run"
	if halfDone {
		outcome = result.Interrupted
	}
	switch cause {
	case run.QuotaRefused, run.QuotaStopped, run.InDoubt:
		why = cause.Describe()
	case run.HitTimeLimit:
		why = "its run reached the time limit, and the budget does not allow another"
	}
	r.End(x, outcome, why)
}

// EndEarly ends an indexer that the step stops following because of err.
func (r *Rows) EndEarly(x *result.Row, running bool, err error) {
	outcome, why := result.Failed, err.Error()
	if running {
		why += "; its run goes on, since Azure cannot stop one"
	}
	switch {
	case errors.Is(err, ErrTimedOut):
		outcome = result.TimedOut
	case errors.Is(err, ErrCancelled) && running:
		outcome = result.Started
	case errors.Is(err, ErrCancelled):
		outcome = result.Blocked
	}
	r.End(x, outcome, why)
}

// KeepErrors adds a run's first document errors to its indexer's row.
func (r *Rows) KeepErrors(x *result.Row, found []run.DocumentNote) {
	if len(found) == 0 {
		return
	}
	room := errorsInAll
	for _, other := range r.step.Result.Indexers {
		room -= len(other.Errors)
	}
	for _, e := range found[:min(len(found), room, errorsEach-len(x.Errors))] {
		x.Errors = append(x.Errors, run.DocumentNote{Key: r.clean(e.Key, longestError), Message: r.clean(e.Message, longestError)})
	}
}

// Heartbeat logs what the step waits for, at most once a minute.
func (r *Rows) Heartbeat() {
	now := r.step.Timer.Now()
	if r.lastBeat.IsZero() {
		r.lastBeat = now
	}
	_, pending := r.step.Result.With(result.Pending)
	if now.Sub(r.lastBeat) < time.Minute || len(pending) == 0 {
		return
	}
	r.lastBeat = now
	var documents int64
	for _, x := range r.step.Result.Indexers {
		documents += x.DocumentsProcessed
	}
	line := fmt.Sprintf("After %s: waiting for %s", budget.Human(now.Sub(r.step.Timer.Began)), text.Some(pending))
	if documents > 0 {
		line += "; " + text.Count(documents, "document") + " so far"
	}
	r.step.Log.Logf("%s", line)
}

// Conclude ends the step once every indexer has its outcome. Stopped is why the step stopped early,
// if it did, and refusal explains the indexers that the budget held back.
func (r *Rows) Conclude(stopped error, refusal string) error {
	all := r.step.Result
	all.Total()
	if _, names := all.With(result.Partial); len(names) > 0 {
		r.step.Log.Warn(fmt.Sprintf("%s failed in %s; the log and the step summary have the first errors.",
			text.Count(*all.DocumentsFailed, "document"), text.Some(names)))
	}
	bad, names := all.With(result.Failed, result.TimedOut)
	overBudget, _ := all.With(result.Blocked, result.Interrupted)
	switch {
	case errors.Is(stopped, ErrCancelled):
		return stopped
	case len(bad) == 1:
		return fmt.Errorf("%s %s: %s", bad[0].Name, strings.ReplaceAll(string(bad[0].Outcome), "-", " "), bad[0].Why)
	case len(bad) > 1:
		return fmt.Errorf("%s did not finish; %s: %s", text.Some(names), bad[0].Name, bad[0].Why)
	case len(overBudget) > 0:
		return r.step.Block(refusal)
	}
	var parts []string
	for _, outcome := range result.BestToWorst {
		if _, names := all.With(outcome); len(names) > 0 {
			parts = append(parts, string(outcome)+": "+text.Some(names))
		}
	}
	r.step.Pass("Done; " + strings.Join(parts, "; ") + ".")
	return nil
}
