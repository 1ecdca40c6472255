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
	longestMessage = 2500
	longestNote    = 1000
	// mostNotes is how many document errors the result keeps, and how many warnings, so that it fits an output.
	mostNotes = 100
	// mostWarned is how many indexers get a warning of their own. GitHub shows ten for a step.
	mostWarned = 5
)

// Rows keeps the indexers' rows of the result up to date in the mode run, and logs each change.
type Rows struct {
	step     Step
	lastBeat time.Time
	// errors and warnings count the notes that the rows hold.
	errors, warnings int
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
	x.Errors, x.Warnings = r.keep(x.Runs.Errors, &r.errors), r.keep(x.Runs.Warnings, &r.warnings)
	x.Runs.Errors, x.Runs.Warnings = x.Errors, x.Warnings
	if outcome == result.Succeeded || outcome == result.Partial {
		why = strings.Join(append([]string{why}, x.Runs.Concerns()...), "; ")
	}
	x.Outcome, x.Why = outcome, r.clean(why, longestMessage)
	r.step.Log.Logf("%s: %s: %s", x.Name, outcome, x.Why)
}

// EndFinished ends an indexer whose run has done its work.
func (r *Rows) EndFinished(x *result.Row) {
	outcome, why := result.Succeeded, fmt.Sprintf("%s in %s", text.Count(x.DocumentsProcessed, "document"), view.Human(&x.RunSeconds))
	if x.DocumentsFailed > 0 {
		outcome = result.Partial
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

// keep returns as many of the notes as the result has room for, and adds them to the count.
func (r *Rows) keep(notes []run.DocumentNote, count *int) (kept []run.DocumentNote) {
	for _, note := range notes[:min(len(notes), mostNotes-*count)] {
		kept = append(kept, run.DocumentNote{Key: r.clean(note.Key, longestNote), Message: r.clean(note.Message, longestNote)})
	}
	*count += len(kept)
	return kept
}

// warnOfConcerns warns of failed documents, warnings and empty passes, which do not fail the step.
func (r *Rows) warnOfConcerns() {
	var concerned []string
	for _, x := range r.step.Result.Indexers {
		if concerns := x.Runs.Concerns(); len(concerns) > 0 && x.Outcome != result.Failed {
			if concerned = append(concerned, x.Name); len(concerned) <= mostWarned {
				r.step.Log.Warn(x.Name + ": " + strings.Join(concerns, "; ") + ".")
			}
		}
	}
	if len(concerned) > mostWarned {
		r.step.Log.Warn("The log and the result also show failed documents, warnings or an empty pass for " + text.Some(concerned[mostWarned:]) + ".")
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
	r.warnOfConcerns()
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
