package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"indexgate/internal/testkit/replay"
)

func writeJSON(out io.Writer, c replay.Comparison) error {
	for _, r := range c.Results() {
		if err := json.NewEncoder(out).Encode(r); err != nil {
			return err
		}
	}
	return nil
}

func writeTable(out io.Writer, w source, c replay.Comparison) error {
	rows := []string{"policy\ttypical\tp95\tworst\tall\turgent95\tspent\tlockout\tcut\tundone\truns"}
	for _, r := range c.Results() {
		rows = append(rows, fmt.Sprintf("%s\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f\t%d\t%d\t%d\t%d\t%d",
			r.Policy, r.Typical, r.P95, r.Worst, r.All, r.Urgent95, r.Spent, r.Lockout, r.Cut, r.Undone, r.Runs))
	}
	return writeRows(out, fmt.Sprintf("%q (%s): %d indexers, %d changes; waits in seconds", w.Name, w.origin, len(w.Indexers), len(w.Changes)), rows)
}

func writeSummary(out io.Writer, comparisons []replay.Comparison) error {
	summaries, debounce := replay.Summarize(comparisons)
	cells := func(s replay.Summary, g replay.Gains) string {
		row := []string{fmt.Sprintf("%q\t%d", s.Workload, s.Count)}
		for _, gain := range []replay.Gain{g.Typical, g.P95, g.All, g.Worst} {
			row = append(row, fmt.Sprintf("%.2f (%.2f)", gain.Mean, gain.Lowest))
		}
		return strings.Join(row, "\t")
	}
	const heading = "workload\treplays\ttypical\tp95\tall\tworst"
	best, fixed := []string{heading + "\turgent95 over no-quota, s\tlockout\tcut\tundone\trequests/run"}, []string{heading}
	for _, s := range summaries {
		best = append(best, cells(s, s.OverBest)+fmt.Sprintf("\t%.0f\t%d\t%d\t%d\t%.1f", s.UrgentDelay, s.Lockout, s.Cut, s.Undone, s.RequestsPerRun))
		fixed = append(fixed, cells(s, s.OverDebounce))
	}
	if err := writeRows(out, "The best baseline's wait divided by indexgate's: geometric mean (lowest)", best); err != nil {
		return err
	}
	return writeRows(out, fmt.Sprintf("The same for %s, the best single debounce", debounce), fixed)
}

func writeRows(out io.Writer, title string, rows []string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	if _, err := fmt.Fprintf(table, "%s\n%s\t\n\n", title, strings.Join(rows, "\t\n")); err != nil {
		return err
	}
	return table.Flush()
}
