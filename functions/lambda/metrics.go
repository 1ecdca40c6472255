package main

import (
	"encoding/json"

	"indexgate/internal/budget"
	"indexgate/internal/dispatch"
)

const (
	namespace = "indexgate"
	dimension = "FunctionName"

	count   = "Count"
	seconds = "Seconds"
)

// metric is one figure for CloudWatch. The fields with tags are its definition in the Embedded Metric Format.
type metric struct {
	Name  string `json:"Name"`
	Unit  string `json:"Unit"`
	value int64
}

var scheduleRefused = metric{"SchedulesRefused", count, 1}

// measure gives no figure that the tick does not know, since a zero would clear or raise an alarm.
// Ticks counts only those that could do their work, so it also falls while Azure cannot be read.
func measure(r dispatch.TickReport) []metric {
	ticks := metric{"Ticks", count, 0}
	if r.Skipped {
		return []metric{ticks}
	}
	var metrics []metric
	if r.Trouble == "" {
		ticks.value = 1
		if r.Budget.Limited {
			metrics = append(metrics, metric{"RemainingSeconds", seconds, budget.Seconds(r.Budget.Remaining)})
		}
	}
	return append(metrics, ticks,
		metric{"QueueDepth", count, int64(r.Waiting)},
		metric{"OldestWaitSeconds", seconds, budget.Seconds(r.OldestWait)},
		metric{"TriggersFailed", count, int64(r.FailedTriggers)},
		metric{"RunsSucceeded", count, int64(r.Runs.Succeeded)},
		metric{"RunsPartial", count, int64(r.Runs.Partial)},
		metric{"RunsAtTimeLimit", count, int64(r.Runs.TimeLimit)},
		metric{"RunsStoppedByQuota", count, int64(r.Runs.Quota)},
		metric{"RunsFailed", count, int64(r.Runs.Failed)},
	)
}

// directive tells CloudWatch which members of a log line are metrics.
type directive struct {
	Namespace  string     `json:"Namespace"`
	Dimensions [][]string `json:"Dimensions"`
	Metrics    []metric   `json:"Metrics"`
}

type metadata struct {
	Timestamp  int64       `json:"Timestamp"`
	Directives []directive `json:"CloudWatchMetrics"`
}

// publish writes the metrics as one log line, and returns it.
func (p platform) publish(metrics ...metric) []byte {
	members := map[string]any{ // The format puts each value at the top, under its metric's name.
		"_aws":    metadata{p.clock.Now().UnixMilli(), []directive{{namespace, [][]string{{dimension}}, metrics}}},
		dimension: p.getenv("AWS_LAMBDA_FUNCTION_NAME"),
	}
	for _, m := range metrics {
		members[m.Name] = m.value
	}
	line, _ := json.Marshal(members)           // Strings and numbers always encode.
	_, _ = p.metrics.Write(append(line, '\n')) // With the log gone there is nobody to tell.
	return line
}
