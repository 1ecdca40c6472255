package view

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/sosodev/duration"

	"indexgate/internal/budget"
	"indexgate/internal/fleet"
	"indexgate/internal/plan"
	"indexgate/internal/text"
)

// MoveWarnings says what could go wrong once schedules are removed or put back.
func (v PlanPage) MoveWarnings() []string {
	switch v.Goal {
	case plan.Unschedule:
		stranded, remedy := v.Stranded(nil), "Set rules (--rules FILE) to turn their schedules into timers for the function."
		if v.RulesFile != "" {
			stranded, remedy = v.Stranded(&v.Rules), "The rules in "+v.RulesFile+" switch their timers off."
		}
		if len(stranded) > 0 {
			return []string{fmt.Sprintf("No event will ever trigger %s, so without a schedule or a timer they stop for good: %s. %s",
				text.Count(len(stranded), "indexer"), text.Some(stranded), remedy)}
		}
	case plan.Restore:
		if v.Limited && v.Changes() > 0 && v.After > v.Available {
			return []string{fmt.Sprintf("The restored schedules ask for %s a day, and %s is available. Run plan afterwards to fit them.",
				budget.Human(v.After), budget.Human(v.Available))}
		}
	}
	return nil
}

// removals lists the schedules that are removed, and says what will run each indexer instead.
func (v PlanPage) removals(p *Page, items []plan.Item) {
	if len(items) == 0 {
		return
	}
	p.Heading("The old schedules: keep these to put them back")
	p.Table(AllRows, []string{"Indexer", "interval", "startTime"}, len(items), func(i int) []string {
		old := items[i].Before
		return []string{items[i].Indexer, duration.Format(old.Interval), old.Start.Format(time.RFC3339Nano)}
	})

	polled := slices.DeleteFunc(slices.Clone(items), func(it plan.Item) bool { return !it.NoEvents() })
	if len(polled) > 0 {
		p.Heading("No event will ever trigger these")
		// The step summary has room for only one table of every indexer.
		p.Table(RowLimits{AllRows.terminal, SomeRows.summary}, []string{"Indexer", "Source", "Timer in the function"}, len(polled), func(i int) []string {
			return []string{polled[i].Indexer, cmp.Or(polled[i].Source.Type, "unknown"), v.timer(polled[i])}
		})
	}
	if blobs := len(items) - len(polled); blobs > 0 {
		p.Heading("Blob sources")
		p.Linef("Events can trigger %s, once Event Grid sends their storage account's events to the function.", text.Count(blobs, "indexer"))
		p.Linef("Some changes raise no event, such as an edit of a blob's metadata or a soft delete by metadata, so a daily timer (every: 24h) is recommended as a backstop.")
		if v.RulesFile != "" {
			p.Linef("Each gets one in %s, unless a rule there already sets its timer.", v.RulesFile)
		}
	}
}

func (v PlanPage) timer(it plan.Item) string {
	every, _ := it.Timer(v.Rules)
	if v.RulesFile == "" || every == 0 {
		return "none"
	}
	return "every " + budget.Human(every)
}

// restorations lists the schedules that are put back.
func (v PlanPage) restorations(p *Page, items []plan.Item) {
	items = slices.DeleteFunc(items, func(it plan.Item) bool { return !it.Changes() })
	if len(items) == 0 {
		return
	}
	limits := SomeRows
	if slices.ContainsFunc(items, func(it plan.Item) bool { return it.Before != nil }) { // nothing else keeps those
		limits = AllRows
	}
	p.Heading("Schedules to put back")
	p.Table(limits, []string{"Indexer", "Now", "Restored"}, len(items), func(i int) []string {
		return []string{items[i].Indexer, exactly(items[i].Before), exactly(items[i].After)}
	})
}

// exactly writes a schedule's interval and start time as Azure takes them.
func exactly(s *fleet.Schedule) string {
	if s == nil {
		return "none"
	}
	return duration.Format(s.Interval) + " from " + s.Start.Format(time.RFC3339Nano)
}
