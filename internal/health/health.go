// Package health decides how the function stands, and puts that into words. The dashboard, GET /queue,
// /readyz, the metrics and the notifications all show its result, so they cannot disagree.
// It does no I/O and reads no clock.
package health

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/report"
)

// State names one thing that can be wrong. The values are public.
type State string

// The states. The first three mean that the function cannot do its work.
const (
	TicksStopped       State = "ticks-stopped"
	ServiceUnreachable State = "service-unreachable"
	RunsRefused        State = "runs-refused"
	Paused             State = "paused"
	BudgetSpent        State = "budget-spent"
	RecordsDamaged     State = "records-damaged"
	TriggersFailed     State = "triggers-failed"
	Backlog            State = "backlog"
	DocumentsFailed    State = "documents-failed"
	Retrying           State = "retrying"
	Delayed            State = "delayed"
	BudgetLow          State = "budget-low"
	BudgetRunningOut   State = "budget-running-out"
	Starting           State = "starting"
	OK                 State = "ok"
)

// Severity says how much attention a state needs. The values are public.
type Severity string

// The severities.
const (
	Normal   Severity = "ok"
	Warning  Severity = "warning"
	Critical Severity = "critical"
)

// Level is 0 for Normal, 1 for Warning and 2 for Critical.
func (s Severity) Level() int { return slices.Index([]Severity{Normal, Warning, Critical}, s) }

// Finding is one true thing about the function. Its text may hold names and messages from Azure, unescaped.
type Finding struct {
	State    State    `json:"state"`
	Severity Severity `json:"severity"`
	Headline string   `json:"headline"`
	// Detail is the error that the headline speaks of, if there is one.
	Detail string `json:"detail,omitempty"`

	// indexers is how many indexers the finding concerns, which ranks findings of equal severity.
	indexers int
}

// Status is the worst finding, and the others below it.
type Status struct {
	Finding
	// CanWork is false while the function can start no run, whatever the budget.
	CanWork bool      `json:"canWork"`
	Others  []Finding `json:"others,omitempty"`
}

// Facts is what a status is made from. All its times are on the search service's clock.
type Facts struct {
	Dispatcher
	Paused bool

	// Budget is the last reading, under any daily cap. Its At is zero if there has been none.
	Budget    budget.Budget
	Lockout   budget.Lockout
	Committed time.Duration
	Forecast  Forecast
	// Spenders is the indexers that have used runtime in the reading's window, the most first.
	Spenders []report.IndexerSummary

	// Waiting counts indexers, and OldestWait is the age of the oldest waiting trigger.
	Waiting    int
	OldestWait time.Duration
	// Held is the waiting indexers whose runs the budget cannot spare yet.
	Held Line
	// Retrying is those whose last run failed, and will be tried again.
	Retrying Line
	// Late is the other waiting indexers that are not paused and have waited for LateAfter.
	Late Line
	// Failures is the indexers whose triggers stand failed, by cause.
	Failures []report.FailureGroup
	// Documents is the indexers that have failed documents, the most recent first.
	Documents []FailedDocuments
	// Damaged is the indexers whose stored records cannot be read.
	Damaged []string
}

// LateAfter is longer than a wait behind one run that lasts to the time limit of the tiers with a quota.
const LateAfter = budget.SharedRunLimit + time.Hour

// Forecast is what the dispatcher expects of the rest of the day, and acts on.
type Forecast struct {
	// Reserve is the runtime that ordinary runs must leave now.
	Reserve time.Duration
	// Expected is the runtime that will be wanted before the refill, with committed and queued work.
	Expected time.Duration
	// RunsOutAt is when only the reserve will be left. It is zero if the budget lasts until the refill.
	RunsOutAt time.Time
	// ClearsAt is when the last waiting run will have started. It is zero if that is unknown.
	ClearsAt time.Time
}

// Line sums up some of the indexers that wait.
type Line struct {
	Indexers int
	// Runtime is the expected cost of their runs.
	Runtime time.Duration
	// Longest is the one that has waited longest, and Why is its reason.
	Longest, Why string
	longestWait  time.Duration
}

// Add counts an indexer that has waited for so long.
func (l *Line) Add(indexer, why string, waited, runtime time.Duration) {
	if waited >= l.longestWait {
		l.Longest, l.Why, l.longestWait = indexer, why, waited
	}
	l.Indexers++
	l.Runtime += runtime
}

// FailedDocuments is the documents of one indexer that stand failed.
type FailedDocuments struct {
	Indexer    string
	Count      int64
	FirstError string
}

// String names the indexer, the count and the first error.
func (d FailedDocuments) String() string {
	s := fmt.Sprintf("%s (%d failed)", d.Indexer, d.Count)
	if d.FirstError != "" {
		s += ": " + d.FirstError
	}
	return s
}

// Assess ranks all that is wrong. What stops every run comes first, and then whatever concerns the most
// indexers: 457 that wait for the budget outrank one that failed, and the reverse.
func Assess(f Facts) Status {
	findings := slices.DeleteFunc([]Finding{
		f.ticksStopped(), f.Outage(), f.paused(), f.Spent(),
		f.damaged(), f.failures(), f.backlog(), f.documents(), f.retrying(), f.late(),
		f.shortage(), f.starting(),
	}, func(finding Finding) bool { return finding.State == "" })
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(b.Severity.Level()-a.Severity.Level(), cmp.Compare(b.indexers, a.indexers))
	})
	if len(findings) == 0 {
		return Status{Finding: f.fine(), CanWork: true}
	}
	return Status{Finding: findings[0], CanWork: f.CanWork(), Others: findings[1:]}
}
