package view

import (
	"cmp"
	"fmt"
	"strings"

	"indexgate/internal/api"
	"indexgate/internal/health"
	"indexgate/internal/text"
)

// longestCell is the most characters that a list of the queue shows of a reason.
const longestCell = 1000

var queueRows = RowLimits{50, 50}

// Queue lays out the function's queue for the person on call, under the same findings as the dashboard's.
func Queue(q api.Queue) *Page {
	p := &Page{}
	if h := q.Health; h != nil {
		for _, finding := range append([]health.Finding{h.Finding}, h.Others...) {
			p.Linef("%s (%s): %s", strings.ToUpper(string(finding.Severity)), finding.State, finding.Headline)
			if finding.Detail != "" {
				p.Quote(finding.Detail)
			}
		}
		p.Gap()
	}
	p.Linef("%d waiting, %d running, %d failed. Last tick: %s.", len(q.Waiting), len(q.Running), len(q.Failed), cmp.Or(Stamp(&q.LastTickAt), "none yet"))
	p.triggers("WAITING", q.Waiting)
	p.triggers("RUNNING", q.Running)
	p.triggers("FAILED", q.Failed)
	p.list([]string{"DOCUMENTS", "FAILED", "WARNINGS", "LAST RUN", "WHY"}, q.Partial, func(x api.Partial) []string {
		why := strings.Join(x.Run.Summary().Concerns(), "; ")
		return []string{x.Indexer, fmt.Sprint(x.Run.DocumentsFailed), fmt.Sprint(x.Run.DocumentWarnings), Stamp(&x.Run.EndedAt), why}
	})
	p.list([]string{"DAMAGED", "WHY"}, q.Damaged, func(x api.Damaged) []string { return []string{x.Indexer, x.Why} })
	p.list([]string{"UNROUTED", "EVENTS", "LAST", "WHY"}, q.Unrouted, func(x api.Unrouted) []string {
		return []string{x.Container + "/" + x.Folder, fmt.Sprint(x.Events), Stamp(&x.LastAt), x.Why}
	})
	return p
}

func (p *Page) triggers(state string, items []api.Item) {
	p.list([]string{state, "TRIGGERS", "PRIORITY", "SINCE", "EXPECTED", "WHY"}, items, func(x api.Item) []string {
		priority := x.Priority.String()
		if x.Reset {
			priority += ", reset"
		}
		return []string{x.Indexer, fmt.Sprint(x.Triggers), priority, Stamp(&x.Since), Stamp(x.ExpectedAt), x.Why}
	})
}

// list writes a table with a row for each item, unless there are none.
func (p *Page) list[Item any](header []string, items []Item, cells func(Item) []string) {
	if len(items) > 0 {
		p.Gap()
	}
	p.Table(queueRows, header, len(items), func(i int) []string {
		row := cells(items[i])
		for i, cell := range row {
			row[i] = cmp.Or(text.Clip(cell, longestCell), none)
		}
		return row
	})
}
