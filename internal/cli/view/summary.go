package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/cli/result"
	"indexgate/internal/run"
)

const barCells = 30

// Summary lays out the step summary from the result alone, for a mode that has no page of its own.
func Summary(mode string, r *result.Result, exitCode int) *Page {
	word := "done"
	switch {
	case exitCode == result.ExitBadInput:
		word = "bad input"
	case r.Outcome != result.Pending:
		word = string(r.Outcome)
	case exitCode == result.ExitError:
		word = "failed"
	case r.Allowed:
		word = "allowed"
	case r.Decision != nil:
		word = "blocked"
	}
	p := &Page{}
	fmt.Fprintf(&p.markdown, "### %s: %s\n\n", strings.TrimSpace("indexgate "+mode), word)
	p.Linef("%s", r.Message)
	if r.Decision != nil {
		p.markdown.WriteString(budgetBar(*r.Decision))
	}
	rows := slices.Clone(r.Indexers)
	slices.SortStableFunc(rows, func(a, b *result.Row) int {
		return cmp.Or(b.Outcome.Rank()-a.Outcome.Rank(), cmp.Compare(b.EstimatedSeconds, a.EstimatedSeconds))
	})
	header := []string{"Indexer", "Estimate", "Took", "Outcome", "Documents", "Failed", "Warnings", "Detail"}
	if r.Outcome == result.Pending { // nothing was run
		header = header[:2]
	}
	p.Table(SomeRows, header, len(rows), func(i int) []string {
		x := rows[i]
		return []string{
			x.Name, Human(&x.EstimatedSeconds), Human(&x.RunSeconds), string(x.Outcome),
			fmt.Sprint(x.DocumentsProcessed), fmt.Sprint(x.DocumentsFailed), fmt.Sprint(x.DocumentWarnings), x.Why,
		}[:len(header)]
	})
	p.documentNotes("Error", rows, func(x *result.Row) []run.DocumentNote { return x.Errors })
	p.documentNotes("Warning", rows, func(x *result.Row) []run.DocumentNote { return x.Warnings })
	return p
}

// budgetBar draws the quota as used, committed, asked for and free, in Markdown. It is empty with no quota.
func budgetBar(d api.Decision) string {
	quota := Duration(d.QuotaSeconds)
	if quota <= 0 {
		return ""
	}
	var bar string
	var legend []string
	var filled time.Duration
	var cells int
	for _, part := range []struct {
		cell, name string
		size       *int64
	}{
		{"█", "used", new(*d.QuotaSeconds - int64(Duration(d.RemainingSeconds).Seconds()))},
		{"▓", "committed", d.CommittedSeconds},
		{"▒", "asked for", d.EstimatedSeconds},
	} {
		if part.size == nil {
			continue
		}
		filled = min(filled+max(Duration(part.size), 0), quota)
		n := int(filled.Seconds()/quota.Seconds()*barCells+0.5) - cells
		bar, cells = bar+strings.Repeat(part.cell, n), cells+n
		legend = append(legend, part.cell+" "+part.name+" "+Human(part.size))
	}
	if d.ReserveSeconds > 0 {
		legend = append(legend, "reserve "+Human(&d.ReserveSeconds))
	}
	return fmt.Sprintf("`%s%s` %s of %s left at %s\n\n%s · %s\n\n", bar, strings.Repeat("░", barCells-cells),
		Human(d.RemainingSeconds), Human(d.QuotaSeconds), d.ReadAt.UTC().Format("15:04 UTC"),
		strings.Join(legend, " · "), Refill(d))
}

func (p *Page) documentNotes(kind string, rows []*result.Row, notes func(*result.Row) []run.DocumentNote) {
	var cells [][]string
	for _, x := range rows {
		for _, e := range notes(x) {
			cells = append(cells, []string{x.Name, e.Key, e.Message})
		}
	}
	if len(cells) > 0 {
		p.Linef("The first document %ss:", strings.ToLower(kind))
		p.Table(FewRows, []string{"Indexer", "Document", kind}, len(cells), func(i int) []string { return cells[i] })
	}
}
