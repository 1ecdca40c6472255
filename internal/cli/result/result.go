// Package result holds what a step reports: its outputs, each indexer's outcome and the exit code.
package result

import (
	"slices"
	"strconv"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/cli/console"
	"indexgate/internal/run"
)

// Outcome is what became of an indexer in the mode run.
type Outcome string

// The outcomes.
const (
	Pending     Outcome = "" // the step is still following the indexer
	Succeeded   Outcome = "succeeded"
	Partial     Outcome = "partial"
	Started     Outcome = "started"
	Queued      Outcome = "queued"
	Blocked     Outcome = "blocked"
	Interrupted Outcome = "interrupted"
	TimedOut    Outcome = "timed-out"
	Failed      Outcome = "failed"
)

// BestToWorst lists the outcomes that an indexer can end with.
var BestToWorst = []Outcome{Succeeded, Partial, Started, Queued, Blocked, Interrupted, TimedOut, Failed}

// Rank is greater for a worse outcome.
func (o Outcome) Rank() int { return slices.Index(BestToWorst, o) }

// Result is the output "result", from which all the other outputs are taken.
type Result struct {
	Allowed            bool          `json:"allowed"`
	Reason             budget.Reason `json:"reason"`
	RemainingSeconds   *int64        `json:"remaining-seconds"`
	UsedSeconds        *int64        `json:"used-seconds"`
	CommittedSeconds   *int64        `json:"committed-seconds"`
	EstimatedSeconds   *int64        `json:"estimated-seconds"`
	RefillsAt          *time.Time    `json:"refills-at"`
	Outcome            Outcome       `json:"outcome,omitempty"`
	DocumentsProcessed *int64        `json:"documents-processed"`
	DocumentsFailed    *int64        `json:"documents-failed"`
	DocumentWarnings   *int64        `json:"document-warnings"`
	// Message says why the step passed, was blocked or failed.
	Message  string `json:"message,omitempty"`
	Indexers []*Row `json:"indexers"`

	// Decision is the last decision, or nil if the budget could not be read.
	Decision *api.Decision `json:"-"`
}

// Row is one indexer's part of the result.
type Row struct {
	Name               string             `json:"name"`
	Outcome            Outcome            `json:"outcome,omitempty"`
	Why                string             `json:"why,omitempty"`
	EstimatedSeconds   int64              `json:"estimated-seconds"`
	RunSeconds         int64              `json:"run-seconds,omitempty"`
	DocumentsProcessed int64              `json:"documents-processed"`
	DocumentsFailed    int64              `json:"documents-failed"`
	DocumentWarnings   int64              `json:"document-warnings"`
	Errors             []run.DocumentNote `json:"errors,omitempty"`
	Warnings           []run.DocumentNote `json:"warnings,omitempty"`
	Trigger            string             `json:"trigger,omitempty"`

	// Runs sums up the runs that have ended.
	Runs run.Summary `json:"-"`
}

// Record sets the row's counts from a summary of its runs.
func (x *Row) Record(s run.Summary) {
	x.Runs, x.DocumentsProcessed, x.DocumentsFailed, x.DocumentWarnings = s, s.Processed, s.Failed, s.Warned
}

// Done reports whether the indexer has its outcome.
func (x *Row) Done() bool { return x.Outcome != Pending }

// New returns the result of a step that has decided nothing yet.
func New() *Result { return &Result{Reason: budget.Unknown, Indexers: []*Row{}} }

// SetDecision sets the outputs that describe the last decision.
func (r *Result) SetDecision(d api.Decision) {
	r.Decision, r.Allowed, r.Reason = &d, d.Allowed, d.Reason
	r.RemainingSeconds, r.UsedSeconds, r.CommittedSeconds, r.EstimatedSeconds = d.RemainingSeconds, d.UsedSeconds, d.CommittedSeconds, d.EstimatedSeconds
	r.RefillsAt = nil
	if !d.RefillsAt.IsZero() {
		r.RefillsAt = new(d.RefillsAt.UTC().Truncate(time.Second))
	}
}

// ClearDecision sets those outputs for a budget that could not be read.
func (r *Result) ClearDecision() {
	r.SetDecision(api.Decision{Reason: budget.Unknown})
	r.Decision = nil
}

// AddRows adds a row for each run that a decision priced.
func (r *Result) AddRows(runs []api.PricedRun) {
	for _, priced := range runs {
		r.Indexers = append(r.Indexers, &Row{Name: priced.Indexer, EstimatedSeconds: priced.EstimateSeconds})
	}
}

// With returns the rows that have one of the outcomes, and their names.
func (r *Result) With(outcomes ...Outcome) (rows []*Row, names []string) {
	for _, x := range r.Indexers {
		if slices.Contains(outcomes, x.Outcome) {
			rows, names = append(rows, x), append(names, x.Name)
		}
	}
	return rows, names
}

// Total sets the outputs of the mode run from the rows. A step that has no rows has failed.
func (r *Result) Total() {
	var processed, failed, warnings int64
	for _, x := range r.Indexers {
		processed, failed, warnings = processed+x.DocumentsProcessed, failed+x.DocumentsFailed, warnings+x.DocumentWarnings
		if x.Outcome.Rank() > r.Outcome.Rank() {
			r.Outcome = x.Outcome
		}
	}
	if r.Outcome == "" {
		r.Outcome = Failed
	}
	r.DocumentsProcessed, r.DocumentsFailed, r.DocumentWarnings = &processed, &failed, &warnings
}

// Outputs returns the outputs of the Action. Encoded is the value of the output "result", and
// file is the path of a copy.
func (r *Result) Outputs(encoded, file string) []console.Output {
	number := func(n *int64) string {
		if n == nil {
			return ""
		}
		return strconv.FormatInt(*n, 10)
	}
	var refillsAt string
	if r.RefillsAt != nil {
		refillsAt = r.RefillsAt.Format(time.RFC3339)
	}
	return []console.Output{
		{Name: "allowed", Value: strconv.FormatBool(r.Allowed)},
		{Name: "reason", Value: string(r.Reason)},
		{Name: "remaining-seconds", Value: number(r.RemainingSeconds)},
		{Name: "used-seconds", Value: number(r.UsedSeconds)},
		{Name: "committed-seconds", Value: number(r.CommittedSeconds)},
		{Name: "estimated-seconds", Value: number(r.EstimatedSeconds)},
		{Name: "refills-at", Value: refillsAt},
		{Name: "outcome", Value: string(r.Outcome)},
		{Name: "documents-processed", Value: number(r.DocumentsProcessed)},
		{Name: "documents-failed", Value: number(r.DocumentsFailed)},
		{Name: "document-warnings", Value: number(r.DocumentWarnings)},
		{Name: "result", Value: encoded},
		{Name: "result-file", Value: file},
	}
}
