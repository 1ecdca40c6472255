package main

import (
	"encoding/json"

	"indexgate/internal/metrics"
)

const (
	namespace = "indexgate"
	dimension = "FunctionName"
)

// scheduleRefused is the Lambda's own figure, since no other host takes triggers from a scheduler.
var scheduleRefused = metrics.Figure{Name: "SchedulesRefused", Unit: metrics.Count, Value: 1}

// metadata tells CloudWatch which members of a log line are metrics, in the Embedded Metric Format.
type metadata struct {
	Timestamp  int64       `json:"Timestamp"`
	Directives []directive `json:"CloudWatchMetrics"`
}

type directive struct {
	Namespace  string     `json:"Namespace"`
	Dimensions [][]string `json:"Dimensions"`
	Metrics    []metric   `json:"Metrics"`
}

type metric struct {
	Name string       `json:"Name"`
	Unit metrics.Unit `json:"Unit"`
}

// publish writes the figures as one log line, and returns it.
func (p platform) publish(figures ...metrics.Figure) []byte {
	// The format puts each value at the top, under its metric's name.
	members := map[string]any{dimension: p.getenv("AWS_LAMBDA_FUNCTION_NAME")}
	defined := make([]metric, len(figures))
	for i, f := range figures {
		members[f.Name], defined[i] = f.Value, metric{f.Name, f.Unit}
	}
	members["_aws"] = metadata{p.clock.Now().UnixMilli(), []directive{{namespace, [][]string{{dimension}}, defined}}}
	line, _ := json.Marshal(members)           // Strings and numbers always encode.
	_, _ = p.metrics.Write(append(line, '\n')) // With the log gone there is nobody to tell.
	return line
}
