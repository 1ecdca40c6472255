package dashboard

import (
	"fmt"
	"time"

	"indexgate/internal/budget"
	"indexgate/internal/health"
	"indexgate/internal/queue"
	"indexgate/internal/report"
)

const (
	topSpenders = 8
	// unexplainedShare is the part of the used runtime above which the page says that it has no known
	// owner. Less than that may be only the runs in flight.
	unexplainedShare = 0.1
	// freshTicks is how many ticks old a reading may be. An idle function reads the budget every fifth.
	freshTicks = 6
)

// Overview renders the main page.
func Overview(visit Visit, o queue.Overview) ([]byte, error) {
	facts, find := o.Facts, newFinder(visit.Place.Find)
	view := overviewView{
		Visit: visit, Health: *o.Queue.Health, Age: describeAge(facts), Lists: listsOf(visit, o, find),
		Waiting: len(o.Queue.Waiting), Running: len(o.Queue.Running), Failed: len(o.Queue.Failed), WithFailedDocuments: len(facts.Documents),
		Toggle: visit.control(Pause, "Pause the queue"),
	}
	if facts.Paused {
		view.Toggle = visit.control(Resume, "Resume the queue")
	}
	if !facts.Budget.At.IsZero() {
		view.Budget = budgetOf(o, find)
	}
	return render("overview", view)
}

// overviewView is the main page's content, as plain text that the template escapes.
type overviewView struct {
	Visit
	Health health.Status
	// These count the whole fleet's indexers, whatever Find says.
	Waiting, Running, Failed, WithFailedDocuments int

	Age    string
	Toggle *control
	Budget *budgetView // nil until the budget has been read
	Lists  lists
}

type budgetView struct {
	// Stale is the age of figures that are out of date, and is otherwise empty.
	Stale    string
	Day      string
	Figures  []figure
	Chart    *chart
	Spenders []spender
	// Unexplained is the runtime that no known indexer accounts for, if that is worth telling.
	Unexplained string
}

type figure struct{ Name, Value, Note string }

type spender struct {
	Indexer, Used, Share string
	// Bar is from 0 to 100, against the first spender.
	Bar float64
}

func describeAge(f health.Facts) string {
	age := "The budget has not been read yet."
	if !f.Budget.At.IsZero() {
		age = "Budget read at " + f.Ago(f.Budget.At) + "."
	}
	if !f.LastTickAt.IsZero() {
		age += " Last tick at " + f.Ago(f.LastTickAt) + "."
	}
	return age
}

func budgetOf(o queue.Overview, find finder) *budgetView {
	f := o.Facts
	view := &budgetView{Day: "today", Figures: figures(f), Chart: newChart(f, o.Budget.Day)}
	view.Spenders, view.Unexplained = spenders(f, find)
	if !f.BudgetIsCurrent() {
		view.Day = f.Budget.Start.UTC().Format("on 2 Jan")
	}
	if age := f.Now.Sub(f.Budget.At); !f.BudgetIsCurrent() || f.Unreadable.Error != "" || age > freshTicks*f.TickEvery {
		view.Stale = budget.Human(age)
	}
	return view
}

func figures(f health.Facts) []figure {
	b := f.Budget
	used := figure{"Used", "unknown", "the service does not say"}
	if !b.UsedUnknown {
		used = figure{"Used", budget.Human(b.Used), "by " + f.Clock(b.At)}
	}
	committed := figure{"Committed", budget.Human(f.Committed), "to runs in flight"}
	if !b.Limited {
		return []figure{used, committed}
	}
	left := figure{"Left", budget.Human(b.Remaining), fmt.Sprintf("of %s; the reserve is %s", budget.Human(b.Quota), budget.Human(f.Forecast.Reserve))}
	refill := figure{"Refill in", budget.Human(b.End.Sub(f.Now)), "at " + report.Clock(b.End)}
	switch {
	case !f.BudgetIsCurrent():
		refill = figure{"Refill", "not seen yet", "due at " + f.Ago(b.End)}
	case !b.End.After(f.Now):
		refill = figure{"Refill", "overdue", "due at " + f.Ago(b.End)}
	}
	return []figure{used, committed, left, refill}
}

func spenders(f health.Facts, find finder) (top []spender, unexplained string) {
	var known time.Duration
	for _, x := range f.Spenders {
		known += x.Used
	}
	total := max(known, f.Budget.Used)
	share := func(used time.Duration) float64 { return used.Seconds() / total.Seconds() }
	if rest := total - known; rest > 0 && share(rest) > unexplainedShare && len(find) == 0 {
		unexplained = fmt.Sprintf("%s (%s)", budget.Human(rest), report.Percent(share(rest)))
	}
	found := find.narrow(f.Spenders, func(x report.IndexerSummary) string { return x.Indexer })
	for _, x := range found[:min(len(found), topSpenders)] {
		top = append(top, spender{x.Indexer, budget.Human(x.Used), report.Percent(share(x.Used)), percent(x.Used, found[0].Used)})
	}
	return top, unexplained
}
