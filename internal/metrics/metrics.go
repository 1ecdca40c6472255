// Package metrics defines the function's figures once, for Prometheus, for CloudWatch and for the log
// line of each tick. No figure has a label, so their number does not grow with the fleet.
package metrics

import (
	"log/slog"

	"indexgate/internal/budget"
	"indexgate/internal/dispatch/tick"
	"indexgate/internal/health"
	"indexgate/internal/state"
)

// Unit is a figure's unit, as CloudWatch names it.
type Unit string

// The units.
const (
	Count   Unit = "Count"
	Seconds Unit = "Seconds"
)

// Definition describes a figure.
type Definition struct {
	// Name is its name in CloudWatch and in the log.
	Name string
	// PrometheusName ends in _total for a counter. Prometheus gets a counter's total, and CloudWatch and
	// the log get what one tick added to it.
	PrometheusName string
	Unit           Unit
	Help           string
}

// Figure is a value with its definition.
type Figure struct {
	Definition
	Value int64
}

var (
	ticks     = Definition{"Ticks", "indexgate_ticks_total", Count, "Ticks that did their work. One that could not read the budget, or had every run refused, does not count."}
	severity  = Definition{"Severity", "indexgate_health_severity", Count, "The severity of the dashboard's headline: 0 for ok, 1 for warning, 2 for critical."}
	remaining = Definition{"RemainingSeconds", "indexgate_budget_remaining_seconds", Seconds, "Runtime left today, under any daily cap. Absent with no quota, and while the budget cannot be read."}
	depth     = Definition{"QueueDepth", "indexgate_queue_depth", Count, "Indexers that have a waiting trigger."}
	oldest    = Definition{"OldestWaitSeconds", "indexgate_oldest_wait_seconds", Seconds, "The age of the oldest waiting trigger."}
	failed    = Definition{"TriggersFailed", "indexgate_triggers_failed_total", Count, "Triggers that ended failed."}

	runsSucceeded = Definition{"RunsSucceeded", "indexgate_runs_succeeded_total", Count, "The function's runs that finished their work."}
	runsPartial   = Definition{"RunsPartial", "indexgate_runs_partial_total", Count, "The function's runs that finished with some documents failed."}
	runsTimeLimit = Definition{"RunsAtTimeLimit", "indexgate_runs_at_time_limit_total", Count, "The function's runs that reached Azure's time limit."}
	runsQuota     = Definition{"RunsStoppedByQuota", "indexgate_runs_stopped_by_quota_total", Count, "The function's runs that the quota refused or stopped."}
	runsFailed    = Definition{"RunsFailed", "indexgate_runs_failed_total", Count, "The function's runs that failed for another cause."}
)

// Measure gives the figures. It leaves out any that is not known, since a zero would clear or raise an alarm.
func Measure(facts health.Facts, counts state.Counts) []Figure {
	figures := []Figure{
		{ticks, int64(counts.Ticks)},
		{severity, int64(health.Assess(facts).Severity.Level())},
		{depth, int64(facts.Waiting)},
		{oldest, budget.Seconds(facts.OldestWait)},
		{failed, int64(counts.FailedTriggers)},
		{runsSucceeded, int64(counts.Runs.Succeeded)},
		{runsPartial, int64(counts.Runs.Partial)},
		{runsTimeLimit, int64(counts.Runs.TimeLimit)},
		{runsQuota, int64(counts.Runs.Quota)},
		{runsFailed, int64(counts.Runs.Failed)},
	}
	if facts.Budget.Limited && facts.BudgetIsCurrent() && facts.Unreadable.Error == "" {
		figures = append(figures, Figure{remaining, budget.Seconds(facts.Budget.Remaining)})
	}
	return figures
}

// OfTick gives the figures of one tick. Of one that did not complete, only that is known.
func OfTick(report tick.Report) []Figure {
	if report.Skipped {
		return []Figure{{ticks, 0}}
	}
	return Measure(report.Facts(), report.Counts)
}

// LogAttrs gives the figures as members of a log line.
func LogAttrs(figures []Figure) []slog.Attr {
	attrs := make([]slog.Attr, len(figures))
	for i, f := range figures {
		attrs[i] = slog.Int64(f.Name, f.Value)
	}
	return attrs
}
