package report

import (
	"cmp"
	"math"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/fleet"
	"indexgate/internal/run"
)

// Report is where the budget went, what is wrong, and what would help. Its JSON form is public.
type Report struct {
	Verdict Verdict `json:"verdict"`
	// RunsOutAt is nil if the budget lasts until the refill at this pace, or is spent already.
	RunsOutAt      *time.Time `json:"runs-out-at"`
	SecondsPerHour int64      `json:"seconds-per-hour"`
	// EndedByQuota are the indexers whose last runs the quota ended. They need nothing but the refill.
	EndedByQuota []QuotaEnded `json:"casualties"`
	// Failures are the runs that need troubleshooting.
	Failures []FailureGroup `json:"failures"`
	// DocumentFailures and RunWarnings can lie behind a run that Azure calls a success.
	DocumentFailures []FailureGroup `json:"document-failures"`
	RunWarnings      []FailureGroup `json:"run-warnings"`
	Advice           []Advice       `json:"advice"`
	// Warnings say what could not be read, and so is missing from the rest.
	Warnings []string `json:"warnings"`
	Indexers []Usage  `json:"indexers"` // by runtime used, most first
}

// Usage is one indexer's part in the budget. A figure is zero, and left out, where it is unknown.
type Usage struct {
	Indexer            string  `json:"name"`
	KnowledgeSource    string  `json:"knowledge-source,omitempty"`
	UsedSeconds        int64   `json:"used-seconds"`
	Share              float64 `json:"share"` // of the runtime used in this window, from 0 to 1
	UsualSeconds       int64   `json:"usual-seconds,omitempty"`
	SecondsPerDocument float64 `json:"seconds-per-document,omitempty"`
	LastResult         Result  `json:"last-result"`
	DocumentsFailed    int64   `json:"documents-failed,omitempty"`
	DocumentWarnings   int64   `json:"document-warnings,omitempty"`
}

// Result is how an indexer's last run went. The values are public: these, and the other run.Causes.
type Result string

// The results that are not a run.Cause.
const (
	Succeeded  Result = "succeeded"
	Partial    Result = "partial" // some documents stand failed
	Running    Result = "running"
	NeverRun   Result = "never-run"
	Unreadable Result = "unreadable"
)

// QuotaEnded is an indexer whose last runs the quota refused or stopped.
type QuotaEnded struct {
	Indexer string `json:"name"`
	// Refused counts the refusals since its last other run, as far as its history reaches.
	Refused int `json:"refused"`
	// StoppedAt is when a run was ended half done, if one was.
	StoppedAt time.Time `json:"stopped-at,omitzero"`
}

// New makes the report on a snapshot. The verdict is on the whole service, and the rest on the named members.
func New(f fleet.Snapshot) Report {
	situation := Situation{Budget: f.Budget, Lockout: f.Spent.Lockout, SpentBy: f.Spent.By, Committed: f.Committed, Reserve: f.Reserve}
	r := Report{EndedByQuota: []QuotaEnded{}, Indexers: []Usage{}, Advice: advise(f), Warnings: f.Warnings()}
	if !f.ShowsCaches {
		r.Warnings = append(r.Warnings, "This api-version does not show enrichment caches, so there is no advice on them.")
	}

	var used time.Duration
	for i := range f.Members {
		used += f.Members[i].Used
	}
	var failed, withFailedDocuments, withWarnings []IndexerSummary
	for i := range f.Members {
		m := &f.Members[i]
		result, byQuota, failure := lastRuns(m, f.Watch())
		summary := IndexerSummary{Indexer: m.Name, Used: m.Used, Failure: failure, FailedDocuments: m.FailedDocuments.Count}
		situation.Indexers = append(situation.Indexers, summary)
		if !m.Named {
			continue
		}
		failed = append(failed, summary)
		withFailedDocuments = append(withFailedDocuments, noted(m, m.FailedDocuments))
		withWarnings = append(withWarnings, noted(m, m.Warnings))
		if byQuota.Refused > 0 || !byQuota.StoppedAt.IsZero() {
			r.EndedByQuota = append(r.EndedByQuota, byQuota)
		}
		r.Indexers = append(r.Indexers, Usage{
			Indexer: m.Name, KnowledgeSource: m.KnowledgeSource, LastResult: result,
			UsedSeconds: budget.Seconds(m.Used), Share: round(shareOf(m.Used, max(used, f.Budget.Used))),
			UsualSeconds: budget.Seconds(m.UsualRun()), SecondsPerDocument: round(m.Totals.RuntimePerDocument().Seconds()),
			DocumentsFailed: m.FailedDocuments.Count, DocumentWarnings: m.Warnings.Count,
		})
	}
	slices.SortStableFunc(r.Indexers, func(a, b Usage) int { return cmp.Compare(b.UsedSeconds, a.UsedSeconds) })
	r.Failures, r.DocumentFailures, r.RunWarnings = GroupFailures(failed), GroupFailures(withFailedDocuments), GroupFailures(withWarnings)
	r.Verdict = situation.Verdict()
	r.SecondsPerHour = budget.Seconds(r.Verdict.Forecast.PerHour)
	if at := r.Verdict.Forecast.RunsOutAt; !at.IsZero() {
		r.RunsOutAt = &at
	}
	return r
}

// noted gives the member with the first of its errors or warnings as the failure to group by.
func noted(m *fleet.Member, notes fleet.Notes) IndexerSummary {
	if notes.Count == 0 {
		return IndexerSummary{}
	}
	return IndexerSummary{Indexer: m.Name, Failure: cmp.Or(notes.First, "Azure gives no message for them.")}
}

// lastRuns says how a member's newest run went, what the quota did to its last runs, and what else
// failed. It looks behind the runs that the quota refused, because a failure from before the lockout
// will still be there after the refill.
func lastRuns(m *fleet.Member, watch budget.Watch) (result Result, byQuota QuotaEnded, failure string) {
	byQuota.Indexer = m.Name
	if m.Err != nil {
		result = Unreadable
	} else if m.InFlight {
		result = Running
	}
	for _, streak := range m.Recent {
		cause := run.Judge(streak.Entry, watch)
		if cause.ByQuota() && !run.EndedByQuota(streak.Entry, watch) {
			cause = run.Finished
		}
		result = cmp.Or(result, resultOf(cause, m))
		switch cause {
		case run.QuotaRefused:
			byQuota.Refused += streak.Runs
			continue
		case run.QuotaStopped:
			byQuota.StoppedAt = streak.Ended()
		case run.Failed:
			failure = streak.FailureMessage()
		}
		break
	}
	if m.Broken {
		failure = cmp.Or(failure, `the indexer's status is "error": it must be fixed before it can run`)
	}
	return cmp.Or(result, NeverRun), byQuota, failure
}

func resultOf(cause run.Cause, m *fleet.Member) Result {
	switch {
	case cause != run.Finished:
		return Result(cause)
	case m.FailedDocuments.Count > 0:
		return Partial
	}
	return Succeeded
}

// round keeps the four decimals of a figure that mean something.
func round(figure float64) float64 { return math.Round(figure*1e4) / 1e4 }
