package dashboard

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"indexgate/internal/api"
	"indexgate/internal/budget"
	"indexgate/internal/health"
	"indexgate/internal/names"
	"indexgate/internal/queue"
	"indexgate/internal/report"
	"indexgate/internal/text"
)

// firstRows is how much of each list shows until the reader asks for all.
const firstRows = 10

// lists is the queue, narrowed by Find and cut down for a page.
type lists struct {
	Running, Waiting list[row]
	// Holds counts the waiting indexers by what they wait for, the commonest first.
	Holds          []holdCount
	Failed         list[cause]
	FailedIndexers int
	Documents      list[documents]
	Damaged        list[damaged]
	Unrouted       list[unrouted]
	// Matches is every known indexer that Find matches, whether or not another list has it.
	Matches list[string]
	// Lookup is what was typed into Find, if that could be the name of an indexer that is not known.
	Lookup string

	// These apply to all that the lists hold, shown or not.
	CancelWaiting, RetryFailed *control
}

// list is the rows that show, and how many do not.
type list[Row any] struct {
	Rows        []Row
	Total, More int
	// AllURL is the page that shows them all.
	AllURL string
}

type row struct {
	Indexer, Why, Age, Expected, Estimate string
	Tags                                  []string
}

type holdCount struct {
	Reason   string
	Indexers int
}

// cause is the indexers that failed in the same way.
type cause struct {
	Message  string
	Indexers list[failedIndexer]
	// HasDetails means that an indexer which shows has a message or a run of its own.
	HasDetails    bool
	Retry, Cancel *control
}

// failedIndexer has more than a name only for the first few of a cause. The others have their own pages.
type failedIndexer struct {
	Indexer string
	// Message is its own whole message, if that differs from the cause's.
	Message string
	// Run is set if its run has failed documents or warnings to show.
	Run *runView
}

type documents struct {
	Indexer string
	Run     runView
}

type damaged struct {
	api.Damaged
	Cancel *control
}

type unrouted struct {
	api.Unrouted
	Last string
}

var holdReasons = map[api.Hold]string{
	api.HoldBudget: "for the budget", api.HoldGathering: "for more triggers", api.HoldSettling: "for changes to settle",
	api.HoldTurn: "for their turn", api.HoldBusy: "for an earlier run", api.HoldBackoff: "to try again",
	api.HoldUpload: "for an upload", api.HoldPaused: "while paused", api.HoldService: "for the service",
}

func listsOf(visit Visit, o queue.Overview, find finder) lists {
	q, clock, place := o.Queue, o.Facts.Dispatcher, visit.Place
	itemRow := func(item api.Item) row { return rowOf(item, clock) }
	waiting, failed := find.narrow(q.Waiting, itemName), find.narrow(q.Failed, itemName)
	failedRuns := make(map[string]*api.Run, len(failed))
	for _, item := range failed {
		failedRuns[item.Indexer] = item.Run
	}
	l := lists{
		Running: place.cut("running", find.narrow(q.Running, itemName), itemRow),
		Waiting: place.cut("waiting", waiting, itemRow),
		Holds:   countHolds(waiting),
		Failed: place.cut("failed", narrowGroups(find, o.Facts.Failures), func(g report.FailureGroup) cause {
			return causeOf(visit, g, failedRuns, clock)
		}),
		FailedIndexers: len(failed),
		Documents: place.cut("documents", find.narrow(q.Partial, func(p api.Partial) string { return p.Indexer }), func(p api.Partial) documents {
			return documents{p.Indexer, runViewOf(p.Run, clock)}
		}),
		Damaged: place.cut("damaged", find.narrow(q.Damaged, func(d api.Damaged) string { return d.Indexer }), func(d api.Damaged) damaged {
			return damaged{d, visit.control(Cancel, "Clear the record", d.Indexer)}
		}),
		Unrouted: place.cut("unrouted", findFolders(find, q.Unrouted), func(u api.Unrouted) unrouted {
			return unrouted{u, clock.Clock(u.LastAt)}
		}),
	}
	switch {
	case len(waiting) > 0 && place.Find != "":
		l.CancelWaiting = visit.control(Cancel, "Cancel these", itemNames(waiting)...)
	case len(waiting) > 0:
		l.CancelWaiting = visit.control(Cancel, "Cancel all", everyIndexer)
	}
	if l.Failed.Total > 1 {
		l.RetryFailed = visit.control(Retry, "Retry all "+report.Number(int64(len(failed))), itemNames(failed)...)
	}
	if place.Find != "" {
		same := func(name string) string { return name }
		l.Matches = place.cut("matches", find.narrow(o.Indexers, same), same)
		if l.Matches.Total == 0 && names.IsName(place.Find) {
			l.Lookup = place.Find
		}
	}
	return l
}

func itemName(item api.Item) string { return item.Indexer }

func itemNames(items []api.Item) []string {
	indexers := make([]string, len(items))
	for i, item := range items {
		indexers[i] = item.Indexer
	}
	return indexers
}

// cut makes rows of as many items as the reader asked for. The section is the id of the list's element.
func (p Place) cut[Item, Row any](section string, items []Item, show func(Item) Row) list[Row] {
	l := list[Row]{Total: len(items)}
	if !p.All && len(items) > firstRows {
		items, l.More, l.AllURL = items[:firstRows], len(items)-firstRows, p.WithAll().URL("./")+"#"+section
	}
	for _, item := range items {
		l.Rows = append(l.Rows, show(item))
	}
	return l
}

func rowOf(item api.Item, clock health.Dispatcher) row {
	r := row{Indexer: item.Indexer, Why: item.Why, Age: budget.Human(clock.Now.Sub(item.Since))}
	if item.ExpectedAt != nil && clock.CanWork() {
		r.Expected = clock.Clock(*item.ExpectedAt)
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

func countHolds(waiting []api.Item) []holdCount {
	counts := map[api.Hold]int{}
	for _, item := range waiting {
		counts[item.Hold]++
	}
	var holds []holdCount
	for _, hold := range slices.Sorted(maps.Keys(counts)) {
		holds = append(holds, holdCount{cmp.Or(holdReasons[hold], string(hold)), counts[hold]})
	}
	slices.SortStableFunc(holds, func(a, b holdCount) int { return b.Indexers - a.Indexers })
	return holds
}

// narrowGroups leaves out the indexers that Find does not match, and the groups that then have none.
func narrowGroups(find finder, groups []report.FailureGroup) []report.FailureGroup {
	var narrowed []report.FailureGroup
	for _, g := range groups {
		found := report.FailureGroup{Message: g.Message}
		for i, indexer := range g.Indexers {
			if find.matches(indexer) {
				found.Indexers, found.Messages = append(found.Indexers, indexer), append(found.Messages, g.MessageOf(i))
			}
		}
		if len(found.Indexers) == 1 {
			found.Message = found.Messages[0]
		}
		if len(found.Indexers) > 0 {
			narrowed = append(narrowed, found)
		}
	}
	return narrowed
}

func causeOf(visit Visit, g report.FailureGroup, runs map[string]*api.Run, clock health.Dispatcher) cause {
	c := cause{Message: g.Message, Retry: visit.control(Retry, "Retry", g.Indexers...), Cancel: visit.control(Cancel, "Cancel", g.Indexers...)}
	c.Indexers = visit.Place.cut("failed", g.Indexers, func(indexer string) failedIndexer { return failedIndexer{Indexer: indexer} })
	for i := range c.Indexers.Rows[:min(len(c.Indexers.Rows), firstRows)] {
		x := &c.Indexers.Rows[i]
		if g.MessageOf(i) != g.Message {
			x.Message, c.HasDetails = g.MessageOf(i), true
		}
		if r := runs[x.Indexer]; r != nil && len(r.Errors)+len(r.Warnings) > 0 {
			x.Run, c.HasDetails = new(runViewOf(*r, clock)), true
		}
	}
	return c
}

// findFolders keeps the folders in which Find matches the container or a part of the path.
func findFolders(find finder, folders []api.Unrouted) []api.Unrouted {
	return slices.DeleteFunc(slices.Clone(folders), func(u api.Unrouted) bool {
		whole := u.Container + "/" + u.Folder
		return !find.matches(whole) && !slices.ContainsFunc(strings.Split(whole, "/"), find.matches)
	})
}
