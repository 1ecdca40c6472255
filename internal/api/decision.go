package api

import (
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/gate"
)

// CheckRequest is the body of POST /check.
type CheckRequest struct {
	Indexers        []string        `json:"indexers,omitempty"`
	Priority        budget.Priority `json:"priority,omitempty"`
	Reset           bool            `json:"reset,omitempty"`
	EstimateSeconds float64         `json:"estimateSeconds,omitempty"`
	ExtraRuns       int             `json:"extraRuns,omitempty"`
	MinRemaining    string          `json:"minRemaining,omitempty"`    // as budget.ParseAmount reads it
	DailyCapSeconds float64         `json:"dailyCapSeconds,omitempty"` // the function's own cap also applies
}

// Figures is a budget in whole seconds, under any daily cap. A figure is nil where there is none, or
// where it was not needed.
type Figures struct {
	QuotaSeconds     *int64    `json:"quotaSeconds"`
	UsedSeconds      *int64    `json:"usedSeconds"`
	RemainingSeconds *int64    `json:"remainingSeconds"`
	CommittedSeconds *int64    `json:"committedSeconds"`
	ReadAt           time.Time `json:"readAt"` // on the service's clock
	RefillsAt        time.Time `json:"refillsAt"`
}

// NewFigures gives the figures of b. It leaves CommittedSeconds to the caller.
func NewFigures(b budget.Budget) Figures {
	f := Figures{ReadAt: b.At, RefillsAt: b.End}
	if b.Limited {
		f.QuotaSeconds, f.RemainingSeconds = new(budget.Seconds(b.Quota)), new(budget.Seconds(b.Remaining))
	}
	if !b.UsedUnknown {
		f.UsedSeconds = new(budget.Seconds(b.Used))
	}
	return f
}

// Decision is the reply to POST /check. The Action reports the same fields when it decides without the function.
type Decision struct {
	Allowed bool          `json:"allowed"`
	Reason  budget.Reason `json:"reason"`
	Figures
	EstimatedSeconds *int64 `json:"estimatedSeconds"`
	ReserveSeconds   int64  `json:"reserveSeconds"`
	// DaysNeeded is set with the reason exceeds-quota, unless the reserve takes the whole quota.
	DaysNeeded int `json:"daysNeeded,omitempty"`
	// NeedsRefill means that the request stays refused even if the runs in flight cost nothing more.
	NeedsRefill bool        `json:"needsRefill,omitempty"`
	Indexers    []PricedRun `json:"indexers"`
}

// PricedRun is the expected cost of one indexer's run.
type PricedRun struct {
	Indexer         string `json:"indexer"`
	EstimateSeconds int64  `json:"estimateSeconds"`
}

// NewDecision gives the public form of an assessment.
func NewDecision(v gate.Assessment) Decision {
	d := Decision{
		Allowed: v.Allowed, Reason: v.Reason, Figures: NewFigures(v.Budget), ReserveSeconds: budget.Seconds(v.Reserve),
		DaysNeeded: v.Days, NeedsRefill: v.NeedsRefill(), Indexers: make([]PricedRun, len(v.Runs)),
	}
	if v.CommittedKnown {
		d.CommittedSeconds = new(budget.Seconds(v.Committed))
	}
	if v.Estimated > 0 {
		d.EstimatedSeconds = new(budget.Seconds(v.Estimated))
	}
	for i, r := range v.Runs {
		d.Indexers[i] = PricedRun{r.Indexer, budget.Seconds(r.Estimate)}
	}
	return d
}
