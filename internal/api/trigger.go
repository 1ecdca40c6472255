// Package api holds the types of the function's HTTP API, and its client.
package api

import (
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/run"
	"indexgate/internal/trigger"
)

// TriggerRequest is the body of POST /triggers.
type TriggerRequest struct {
	Indexers        []string        `json:"indexers"`
	Priority        budget.Priority `json:"priority,omitempty"`
	Reset           bool            `json:"reset,omitempty"`
	EstimateSeconds float64         `json:"estimateSeconds,omitempty"`
	// Awaited says that someone is waiting on the result, so the run is not held to gather more triggers.
	Awaited bool `json:"awaited,omitempty"`
	// SettleSeconds delays the run for at least this long. The function's own settle time runs at the same time, and
	// is not added to it.
	SettleSeconds float64 `json:"settleSeconds,omitempty"`
	// Endpoint is the search service that the caller means. A function that serves another refuses the request.
	Endpoint string `json:"endpoint,omitempty"`
}

// Triggers is the reply to a request that makes, finds or cancels several triggers.
type Triggers struct {
	Triggers []Trigger `json:"triggers"`
}

// State is the stage that a trigger has reached.
type State = trigger.State

// The states. The last three are final.
const (
	Waiting   = trigger.Waiting
	Running   = trigger.Running
	Succeeded = trigger.Succeeded
	Failed    = trigger.Failed
	Cancelled = trigger.Cancelled
)

// Hold is what a waiting trigger waits for.
type Hold string

// The holds. Each comment says what the trigger waits for.
const (
	HoldBudget    Hold = "budget"    // enough budget for its run
	HoldGathering Hold = "gathering" // more triggers, to share a run's overhead
	HoldSettling  Hold = "settling"  // a quiet moment, so that the next run does not process its documents again
	HoldTurn      Hold = "turn"      // the next tick, or a request that is on its way
	HoldBusy      Hold = "busy"      // the end of a run that began before it
	HoldBackoff   Hold = "backoff"   // another try after a failure
	HoldUpload    Hold = "upload"    // a file that may still be being written
	HoldPaused    Hold = "paused"    // POST /queue/resume, or the end of a rule's pause
	HoldService   Hold = "service"   // the search service to become readable again
)

// Trigger is one request that an indexer catch up.
type Trigger struct {
	ID      string `json:"id"`
	Indexer string `json:"indexer"`
	State   State  `json:"state"`
	Why     string `json:"why"`
	Hold    Hold   `json:"hold,omitempty"`
	// ExpectedAt is when a waiting trigger's run is expected to start.
	ExpectedAt *time.Time `json:"expectedAt"`
	// EstimateSeconds is the expected cost of that run, until the trigger ends.
	EstimateSeconds int64 `json:"estimateSeconds,omitempty"`
	// Run is nil until a run for the trigger has been accepted. A waiting trigger has one if its work was cut short.
	Run *Run `json:"run"`
}

// Run sums the runs that served a trigger, or describes one run. Its fields are those of a run.Summary.
type Run struct {
	StartedAt          time.Time `json:"startedAt,omitzero"`
	EndedAt            time.Time `json:"endedAt,omitzero"`
	DocumentsProcessed int64     `json:"documentsProcessed"`
	DocumentsFailed    int64     `json:"documentsFailed"`
	// FailedEarlier is the part of DocumentsFailed that failed in an earlier run, and has not been redone.
	FailedEarlier    int64              `json:"failedEarlier,omitempty"`
	DocumentWarnings int64              `json:"documentWarnings"`
	EmptyPass        bool               `json:"emptyPass,omitempty"`
	Cause            run.Cause          `json:"cause,omitempty"`    // of the last run's end
	Errors           []run.DocumentNote `json:"errors,omitempty"`   // the first few
	Warnings         []run.DocumentNote `json:"warnings,omitempty"` // the first few
}

// NewRun gives the public form of a summary, or nil for one of no run.
func NewRun(s run.Summary) *Run {
	if s.Cause == "" {
		return nil
	}
	return &Run{
		StartedAt: time.Unix(s.Start, 0).UTC(), EndedAt: time.Unix(s.End, 0).UTC(), Cause: s.Cause,
		DocumentsProcessed: s.Processed, DocumentsFailed: s.Failed, FailedEarlier: s.Earlier, DocumentWarnings: s.Warned,
		EmptyPass: s.EmptyPass, Errors: s.Errors, Warnings: s.Warnings,
	}
}

// Summary is the inverse of NewRun, except that it omits the times.
func (r Run) Summary() run.Summary {
	return run.Summary{
		Cause: r.Cause, Processed: r.DocumentsProcessed, Failed: r.DocumentsFailed, Earlier: r.FailedEarlier,
		Warned: r.DocumentWarnings, EmptyPass: r.EmptyPass, Errors: r.Errors, Warnings: r.Warnings,
	}
}
