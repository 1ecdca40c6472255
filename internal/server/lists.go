package server

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/report"
	"indexgate/internal/text"
)

// firstRows is how much of each list shows until the reader asks for all.
const firstRows = 10

// listing is which part of the queue the reader asked to see.
type listing struct {
	now time.Time
	// Find keeps the indexers whose names contain it.
	Find string
	All  bool
}

// lists is the queue, cut down for a page.
type lists struct {
	Listing          listing
	Running, Waiting part[row]
	// Holds counts the waiting indexers by what they wait for, the commonest first.
	Holds          []holdCount
	Failed         part[failure]
	FailedIndexers int
	Unrouted       part[unrouted]
}

// part is the rows that show, and how many do not.
type part[Row any] struct {
	Rows        []Row
	Total, More int
}

type row struct {
	Indexer, Why, Age, Expected, Estimate string
	Tags                                  []string
}

type holdCount struct {
	Reason   string
	Indexers int
}

type failure struct {
	Message  string
	Indexers part[string]
}

type unrouted struct {
	api.Unrouted
	Last string
}

var holdReasons = map[api.Hold]string{
	api.HoldBudget: "for the budget", api.HoldGathering: "for more triggers", api.HoldTurn: "for their turn",
	api.HoldBusy: "for an earlier run", api.HoldBackoff: "to try again", api.HoldUpload: "for an upload",
	api.HoldPaused: "while paused", api.HoldService: "for the service",
}

func (l listing) of(q api.Queue) lists {
	waiting, failed := l.found(q.Waiting), l.found(q.Failed)
	return lists{
		Listing: l,
		Running: cut(l, l.found(q.Running), l.row),
		Waiting: cut(l, waiting, l.row),
		Holds:   countHolds(waiting),
		Failed: cut(l, report.GroupFailures(Failures(failed)), func(g report.FailureGroup) failure {
			return failure{g.Message, cut(l, g.Indexers, func(name string) string { return name })}
		}),
		FailedIndexers: len(failed),
		Unrouted:       cut(l, q.Unrouted, func(u api.Unrouted) unrouted { return unrouted{u, l.clock(u.LastAt)} }),
	}
}

func (l listing) found(items []api.Item) []api.Item {
	find := strings.ToLower(strings.Trim(l.Find, "*"))
	return slices.DeleteFunc(slices.Clone(items), func(item api.Item) bool {
		return !strings.Contains(strings.ToLower(item.Indexer), find)
	})
}

func cut[Item, Row any](l listing, items []Item, show func(Item) Row) part[Row] {
	p := part[Row]{Total: len(items)}
	if !l.All {
		items = items[:min(len(items), firstRows)]
	}
	for _, item := range items {
		p.Rows = append(p.Rows, show(item))
	}
	p.More = p.Total - len(items)
	return p
}

func (l listing) row(item api.Item) row {
	r := row{Indexer: item.Indexer, Why: item.Why, Age: budget.Human(l.now.Sub(item.Since))}
	if item.ExpectedAt != nil {
		r.Expected = l.clock(*item.ExpectedAt)
	}
	if item.EstimateSeconds > 0 {
		r.Estimate = budget.Human(time.Duration(item.EstimateSeconds) * time.Second)
	}
	if item.Priority != budget.Normal {
		r.Tags = append(r.Tags, item.Priority.String())
	}
	if item.Reset {
		r.Tags = append(r.Tags, "reset")
	}
	if item.Triggers > 1 {
		r.Tags = append(r.Tags, text.Count(item.Triggers, "trigger"))
	}
	return r
}

// clock writes a time of day, with its date unless that is today.
func (l listing) clock(t time.Time) string {
	if t.Truncate(budget.Window).Equal(l.now.Truncate(budget.Window)) {
		return report.Clock(t)
	}
	return t.UTC().Format("2 Jan ") + report.Clock(t)
}

func countHolds(waiting []api.Item) []holdCount {
	counts := map[api.Hold]int{}
	for _, item := range waiting {
		counts[item.Hold]++
	}
	var list []holdCount
	for _, hold := range slices.Sorted(maps.Keys(counts)) {
		list = append(list, holdCount{cmp.Or(holdReasons[hold], string(hold)), counts[hold]})
	}
	slices.SortStableFunc(list, func(a, b holdCount) int { return b.Indexers - a.Indexers })
	return list
}

// Failures gives failed items the form in which package report groups them by cause.
func Failures(failed []api.Item) []report.IndexerSummary {
	list := make([]report.IndexerSummary, len(failed))
	for i, item := range failed {
		list[i] = report.IndexerSummary{Indexer: item.Indexer, Failure: item.Why}
	}
	return list
}
