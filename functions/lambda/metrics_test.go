package main

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"indexgate/internal/budget"
	"indexgate/internal/dispatch/tick"
	"indexgate/internal/health"
	"indexgate/internal/metrics"
	"indexgate/internal/state"
)

// readMetrics reads a log as CloudWatch does, and returns the figures of each line that has some.
func readMetrics(t testing.TB, log string) (lines []map[string]int64) {
	t.Helper()
	for line := range strings.Lines(log) {
		var (
			members map[string]json.RawMessage
			root    struct {
				Timestamp         int64
				CloudWatchMetrics []struct {
					Namespace  string
					Dimensions [][]string
					Metrics    []struct{ Name, Unit string }
				}
			}
		)
		if json.Unmarshal([]byte(line), &members) != nil || json.Unmarshal(members["_aws"], &root) != nil {
			continue
		}
		figures := map[string]int64{}
		for _, d := range root.CloudWatchMetrics {
			if time.Since(time.UnixMilli(root.Timestamp)).Abs() > 14*24*time.Hour || d.Namespace != namespace ||
				!cmp.Equal(d.Dimensions, [][]string{{dimension}}) || len(members[dimension]) <= len(`""`) {
				t.Fatalf("CloudWatch would drop or misfile %s", line)
			}
			for _, m := range d.Metrics {
				var value int64
				if err := json.Unmarshal(members[m.Name], &value); err != nil || m.Unit != "Count" && m.Unit != "Seconds" {
					t.Fatalf("%s has no value or no unit in %s", m.Name, line)
				}
				figures[m.Name] = value
			}
		}
		lines = append(lines, figures)
	}
	return lines
}

// reportOf is that of a tick whose facts are as change leaves them.
func reportOf(change func(*health.Facts)) tick.Report {
	now := time.Date(2027, 3, 9, 12, 0, 0, 0, time.UTC)
	facts := health.Facts{
		Now: now, LastTickAt: now, Waiting: 2, OldestWait: time.Minute,
		Budget: budget.Budget{At: now, End: now.Add(time.Hour), Limited: true, Remaining: time.Hour},
	}
	change(&facts)
	return tick.Report{Facts: func() health.Facts { return facts }, Counts: state.Counts{
		Ticks: 1, FailedTriggers: 3, Runs: state.RunCounts{Succeeded: 4, Partial: 5, TimeLimit: 6, Quota: 7, Failed: 8},
	}}
}

var (
	fullReport  = reportOf(func(*health.Facts) {})
	fullFigures = map[string]int64{
		"Ticks": 1, "Severity": 0, "RemainingSeconds": 3600, "QueueDepth": 2, "OldestWaitSeconds": 60, "TriggersFailed": 3,
		"RunsSucceeded": 4, "RunsPartial": 5, "RunsAtTimeLimit": 6, "RunsStoppedByQuota": 7, "RunsFailed": 8,
	}
)

func TestATickPublishesOnlyWhatItKnows(t *testing.T) {
	noQuota := reportOf(func(f *health.Facts) { f.Budget.Limited = false })
	trouble := reportOf(func(f *health.Facts) { f.Unreadable.Error = "403 Forbidden" })
	trouble.Counts.Ticks = 0
	noBudget := maps.Clone(fullFigures)
	delete(noBudget, "RemainingSeconds")
	noTick := maps.Clone(noBudget)
	noTick["Ticks"], noTick["Severity"] = 0, 2

	r := newRig(t)
	for _, report := range []tick.Report{fullReport, noQuota, trouble, {Skipped: true}} {
		r.platform.publish(metrics.OfTick(report)...)
	}
	if diff := cmp.Diff([]map[string]int64{fullFigures, noBudget, noTick, {"Ticks": 0}}, readMetrics(t, r.metrics.String())); diff != "" {
		t.Error(diff)
	}
}

func TestEachAlarmWatchesAPublishedMetric(t *testing.T) {
	published, manual := map[string]bool{}, readFile(t, "docs/alarms.md")
	for _, m := range append(metrics.OfTick(fullReport), scheduleRefused) {
		if published[m.Name] = true; !strings.Contains(manual, "`"+m.Name+"`") {
			t.Errorf("docs/alarms.md does not describe %s", m.Name)
		}
	}
	all := resources(t)
	for _, name := range []string{"LowBudgetAlarm", "StuckQueueAlarm", "FailedTriggersAlarm", "TickStoppedAlarm", "ScheduledTriggersAlarm"} {
		p := all[name].Properties
		if !published[p.MetricName] || p.Namespace != namespace || !cmp.Equal(p.Dimensions, []map[string]string{{"Name": dimension, "Value": "Function"}}) {
			t.Errorf("%s watches %s/%s by %v, which is not published", name, p.Namespace, p.MetricName, p.Dimensions)
		}
		if !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("docs/alarms.md does not describe %s", name)
		}
	}
}
