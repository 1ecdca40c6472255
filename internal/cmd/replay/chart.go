package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"os"
	"slices"
	"strings"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/testkit/replay"
)

//go:embed chart.svg.tmpl
var chartTemplate string

// The plot's size, in the units of the template.
const (
	plotWidth  = 624.0
	plotHeight = 240.0
)

// chartedDay is the third, when the policy has seen a whole day and the baselines have their backlog.
const chartedDay = 2

type chart struct {
	Workload       string
	Gated, Ungated string // the points of each line
	// Lockout is where the ungated budget is spent, and LockoutWidth how far that lasts.
	Lockout, LockoutWidth float64
	LockoutLength         string
	Hours, Levels         []mark
}

type mark struct {
	At    float64
	Label string
}

func writeChart(path string, w replay.Workload, c replay.Comparison) error {
	const perDay = int(budget.Window / replay.SampleEvery)
	quota := budget.FromSeconds(w.QuotaSeconds)
	day := func(r replay.Result) []time.Duration { return r.Remaining[chartedDay*perDay:][:perDay] }
	x := func(sample int) float64 { return plotWidth * float64(sample) / float64(perDay) }
	line := func(r replay.Result) string {
		var points []string
		for i, remaining := range day(r) {
			points = append(points, fmt.Sprintf("%.1f,%.1f", x(i), plotHeight*(1-remaining.Seconds()/quota.Seconds())))
		}
		return strings.Join(points, " ")
	}
	ungated := c.Baselines[slices.IndexFunc(c.Baselines, func(r replay.Result) bool { return r.Policy == replay.Ungated.Name })]
	drawn := chart{Workload: w.Name, Gated: line(c.Indexgate), Ungated: line(ungated)}
	if spent := slices.Index(day(ungated), 0); spent >= 0 {
		drawn.Lockout, drawn.LockoutWidth = x(spent), x(perDay-spent)
		drawn.LockoutLength = budget.Human(time.Duration(perDay-spent) * replay.SampleEvery)
	}
	for quarter := range 5 {
		drawn.Hours = append(drawn.Hours, mark{x(quarter * perDay / 4), fmt.Sprintf("%02d:00", 6*quarter)})
		drawn.Levels = append(drawn.Levels, mark{plotHeight * float64(4-quarter) / 4, budget.Human(quota * time.Duration(quarter) / 4)})
	}
	var svg bytes.Buffer
	if err := template.Must(template.New("chart").Parse(chartTemplate)).Execute(&svg, drawn); err != nil {
		return err
	}
	return os.WriteFile(path, svg.Bytes(), 0o644)
}
