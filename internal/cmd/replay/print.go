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
	for _, r := range append(c.Baselines, c.Indexgate) {
		if err := json.NewEncoder(out).Encode(r); err != nil {
			return err
		}
	}
	return nil
}

func writeTable(out io.Writer, w source, c replay.Comparison) error {
	rows := []string{"policy\ttypical\tp95\tworst\tall\turgent95\tlockout\tcut\tundone\truns"}
	for _, r := range append(c.Baselines, c.Indexgate) {
		rows = append(rows, fmt.Sprintf("%s\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f\t%d\t%d\t%d\t%d",
			r.Policy, r.Typical, r.P95, r.Worst, r.All, r.Urgent95, r.Lockout, r.Cut, r.Undone, r.Runs))
	}
	return writeRows(out, fmt.Sprintf("%q (%s): %d indexers, %d changes; waits in seconds", w.Name, w.origin, len(w.Indexers), len(w.Changes)), rows)
}

func writeSummary(out io.Writer, summaries []replay.Summary) error {
	ratio := func(s replay.Spread) string { return fmt.Sprintf("%.3f (%.2f)", s.Mean, s.Highest) }
	rows := []string{"workload\treplays\ttypical\tp95\tworst\tall\turgent95, s\tlockout\tcut\tundone\trequests/run"}
	for _, s := range summaries {
		rows = append(rows, fmt.Sprintf("%q\t%d\t%s\t%s\t%s\t%s\t%.0f (%.0f)\t%d\t%d\t%d\t%.1f",
			s.Workload, s.Count, ratio(s.Typical), ratio(s.P95), ratio(s.Worst), ratio(s.All),
			s.Urgent95.Mean, s.Urgent95.Highest, s.Lockout, s.Cut, s.Undone, s.RequestsPerRun))
	}
	return writeRows(out, "indexgate's wait over the best baseline's: geometric mean (worst replay)", rows)
}

func writeRows(out io.Writer, title string, rows []string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	if _, err := fmt.Fprintf(table, "%s\n%s\t\n\n", title, strings.Join(rows, "\t\n")); err != nil {
		return err
	}
	return table.Flush()
}
